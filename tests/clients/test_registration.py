import codecs
import json
import tomllib

import pytest

from tests.clients.conftest import CONFIGS, Desk
from tray.clients.backups import Backups
from tray.clients.json_editor import JsonDocument
from tray.clients.registration import unregister_everywhere
from tray.clients.table import CLIENTS
from tray.system.errors import Refusal
from tray.system.home import Home
from tray.system.program import connector_command

DESKTOP = "claude-desktop"
CLEAN = (CONFIGS / "clean.json").read_bytes()


def strict(path):
    return json.loads(path.read_bytes().decode())


def command(entry):
    return [entry["command"], *entry["args"]]


def is_one_insertion(before, after):
    same = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    return same is None or after.endswith(before[same:])


@pytest.mark.parametrize(
    ("client", "sample"),
    [
        (DESKTOP, "clean.json"),
        (DESKTOP, "tabs-crlf.json"),
        (DESKTOP, "one-line.json"),
        (DESKTOP, "no-servers-key.json"),
        (DESKTOP, "silent-escapes.json"),
        ("vscode", "vscode.jsonc"),
        ("zed", "zed.jsonc"),
        ("codex", "codex.toml"),
    ],
)
def test_only_our_entry_is_added_and_unregistering_restores_every_byte(desk, client, sample):
    path = desk.file(client, sample)
    before = path.read_bytes()
    outcome = desk.register(client)
    assert (outcome.changed, outcome.notes, outcome.path) == (True, (), str(path))
    after = path.read_bytes()
    assert is_one_insertion(before, after)
    assert after.count(b"\r\n") in (0, after.count(b"\n"))
    assert (b"\n" in after) == (b"\n" in before)
    assert desk.listing(client).servers == {"notes": "notes"}
    assert not desk.register(client).changed
    assert desk.unregister(client).changed
    assert path.read_bytes() == before
    assert not desk.unregister(client).changed


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.id)
def test_a_file_that_we_made_holds_the_connector_and_goes_with_its_last_entry(desk, client):
    desk.register(client.id)
    path = desk.file(client.id)
    data = tomllib.loads(path.read_text("utf-8")) if client.syntax.toml else strict(path)
    assert command(data[client.key]["notes"]) == connector_command(desk.home, "notes")
    desk.unregister(client.id)
    assert not path.exists()


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize(
    ("client", "content"),
    [
        (DESKTOP, b'{\n  "mcpServers": {\n  }\n}'),
        (DESKTOP, b'{\n  "mcpServers": {}\n}'),
        (DESKTOP, b'{"mcpServers":{ }}'),
        (DESKTOP, b"{}"),
        ("vscode", codecs.BOM_UTF8 + b'{\n\t"servers": {\n\t\t// none\n\t},\n}'),
        ("zed", b'{\n  "theme": "x",\n}'),
        ("codex", b""),
        ("codex", codecs.BOM_UTF8 + b"limit = nan\r\n# end"),
        ("codex", b"[mcp_servers]\n"),
    ],
)
def test_a_file_without_servers_comes_back_in_any_order(desk, client, content, order):
    path = desk.file(client, content)
    assert all(desk.register(client, server).changed for server in "ab")
    assert all(desk.unregister(client, server).changed for server in order)
    assert path.read_bytes() == content


def test_what_the_user_changed_since_registering_stays(desk):
    path = desk.file(DESKTOP, "no-servers-key.json")
    desk.register(DESKTOP)
    path.write_bytes(path.read_bytes().replace(b'"chat"', b'"code"'))
    desk.unregister(DESKTOP)
    assert strict(path) == {"preferences": {"sidebar": "code"}, "mcpServers": {}}


@pytest.mark.parametrize("sample", ["empty.json", "null-servers.json"])
def test_a_file_with_no_list_becomes_valid(desk, sample):
    path = desk.file(DESKTOP, sample)
    desk.register(DESKTOP)
    assert list(strict(path)["mcpServers"]) == ["notes"]
    desk.unregister(DESKTOP)
    assert not strict(path).get("mcpServers")


@pytest.mark.parametrize(
    ("sample", "told", "newline"),
    [
        ("bom.json", "byte order mark", b"\n"),
        ("utf-16.json", "UTF-16", b"\r\n"),
        ("trailing-comma.json", "2 trailing commas", b"\n"),
    ],
)
def test_a_harmless_flaw_is_mended_and_reported(desk, sample, told, newline):
    path = desk.file(DESKTOP, sample)
    assert desk.listing(DESKTOP).problem.repairable
    (mended,) = desk.register(DESKTOP).notes
    assert told in mended
    assert list(strict(path)["mcpServers"]) == ["recetas", "notes"]
    assert desk.listing(DESKTOP).problem is None
    desk.unregister(DESKTOP)
    assert path.read_bytes() == CLEAN.replace(b"\n", newline)


def test_a_comment_is_removed_only_on_request_and_with_a_backup(desk):
    path = desk.file(DESKTOP, "commented-out.json")
    before = path.read_bytes()
    refused = desk.register(DESKTOP).refused
    assert (refused.line, refused.repairable, "comment" in refused.sentence) == (3, True, True)
    assert path.read_bytes() == before
    assert "comment on line 3" in desk.register(DESKTOP, repair=True).notes[0]
    backups = Backups(desk.home)
    assert backups.before(backups.changes()[0]) == before
    desk.unregister(DESKTOP)
    assert path.read_bytes() == CLEAN


def test_unregistering_keeps_a_comment_that_the_client_rejects(desk):
    path = desk.file(DESKTOP, CLEAN)
    desk.register(DESKTOP)
    path.write_bytes(b"// mine\n" + path.read_bytes())
    desk.unregister(DESKTOP)
    assert path.read_bytes() == b"// mine\n" + CLEAN


def test_gemini_keeps_comments_and_loses_trailing_commas(desk):
    path = desk.file("gemini", b'{\n  "a": 1, // mine\n}')
    assert "trailing comma" in desk.register("gemini").notes[0]
    document = JsonDocument(path.read_text("utf-8"))
    assert (len(document.comments), document.trailing_commas) == (1, [])


@pytest.mark.parametrize(
    ("sample", "line", "cause"),
    [
        ("two-documents.json", 10, "second document"),
        ("duplicate-key.json", 8, "“mcpServers” appears twice"),
        ("backslashes.json", 5, "backslash"),
        ("curly-quotes.json", 4, "curly quotation mark"),
        ("cut-short.json", 5, "cut short"),
        (b'{"mcpServers": {"a": {},\n"a": {}}}', 2, "“a” appears twice"),
        (b'{\n"mcpServers": []}', 2, "must hold named entries"),
        (CLEAN.decode().encode("cp1252"), 5, "not UTF-8"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_broken_file_is_refused_and_untouched(desk, sample, line, cause):
    path = desk.file(DESKTOP, sample)
    before = path.read_bytes()
    refused = desk.register(DESKTOP, repair=True).refused
    assert refused.sentence.startswith(f"{path}, line {line}: ")
    assert cause in refused.sentence
    assert (refused.path, refused.line, refused.repairable) == (str(path), line, False)
    assert desk.unregister(DESKTOP).refused == desk.listing(DESKTOP).problem == refused
    assert path.read_bytes() == before


def test_zed_gets_its_list_at_the_top_level(desk):
    path = desk.file("zed", "zed.jsonc")
    agent = JsonDocument(path.read_text("utf-8")).data["agent"]
    desk.register("zed")
    data = JsonDocument(path.read_text("utf-8")).data
    assert (data["agent"], list(data["context_servers"])) == (agent, ["notes"])


@pytest.mark.parametrize(
    ("client", "sample", "name", "line"),
    [(DESKTOP, "clean.json", "recetas", 3), ("codex", "codex.toml", "mapas", 4)],
)
def test_a_name_that_the_user_has_is_never_overwritten(desk, client, sample, name, line):
    path = desk.file(client, sample)
    before = path.read_bytes()
    refused = desk.register(client, name).refused
    assert (refused.other_name, refused.line) == (f"{name}-tray", line)
    assert not desk.unregister(client, name).changed
    assert path.read_bytes() == before
    desk.register(client, name, entry=refused.other_name)
    assert desk.listing(client).servers == {name: refused.other_name}
    assert not desk.register(client, name).changed
    desk.unregister(client, name)
    assert path.read_bytes() == before


def test_a_name_that_the_client_reserves_is_refused(desk):
    assert desk.register("claude-code", "workspace").refused.other_name == "workspace-tray"


def test_a_teammates_entry_is_not_ours(desk, tmp_path):
    program, *args = connector_command(Home(str(tmp_path)), "notes")
    content = json.dumps({"mcpServers": {"notes": {"command": program, "args": args}}}).encode()
    path = desk.file("cursor", content)
    assert desk.register("cursor").refused.other_name
    assert not desk.unregister("cursor").changed
    assert path.read_bytes() == content


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_an_entry_for_a_moved_program_is_updated_and_keeps_its_other_keys(desk, client):
    args = json.dumps(["connect", "notes", "--home", desk.home.path])
    text, read = {
        "cursor": ('{"mcpServers": {"n": {"command": "old", "args": A, "x": 1}}}', json.loads),
        "codex": ('[mcp_servers.n]\ncommand = "old"\nargs = A\nx = 1\n', tomllib.loads),
    }[client]
    path = desk.file(client, text.replace("A", args).encode())
    assert desk.register(client).changed
    (entries,) = read(path.read_text("utf-8")).values()
    assert list(entries) == ["n"]
    assert (command(entries["n"]), entries["n"]["x"]) == (connector_command(desk.home, "notes"), 1)


def test_a_project_is_remembered_until_it_is_forgotten(desk, user_home):
    (project := user_home / "cocina").mkdir()
    assert "approve" in desk.register("claude-code", project="cocina").next_step
    assert list(strict(project / ".mcp.json")["mcpServers"]) == ["notes"]
    assert desk.listing("claude-code", project=str(project)).servers == {"notes": "notes"}
    assert desk.listing("cursor", project=str(project)).servers == {}
    desk.registry.forget_project(str(project))
    assert [each.place.client for each in desk.listings()] == [c.id for c in CLIENTS]


def test_the_local_scope_is_filed_under_the_root_of_the_repository(desk, user_home):
    project = user_home / "cocina"
    for name in (".git", "src"):
        (project / name).mkdir(parents=True)
    path = desk.file("claude-code", b'{\n  "projects": {}\n}')
    before = path.read_bytes()
    place = {"project": str(project / "src"), "local": True}
    desk.register("claude-code", **place)
    assert list(strict(path)["projects"][project.as_posix()]["mcpServers"]) == ["notes"]
    assert desk.listing("claude-code", **place).servers == {"notes": "notes"}
    assert desk.listing("claude-code").servers == {}
    desk.unregister("claude-code", **place)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("client", "options", "cause"),
    [
        ("nobody", {}, "no client called"),
        (DESKTOP, {"project": "."}, "no list of servers for a single project"),
        ("cursor", {"project": ".", "local": True}, "no private list"),
        ("cursor", {"project": "missing"}, "no folder"),
        ("cursor", {"entry": "a b"}, "cannot be a server's name"),
    ],
)
def test_a_request_that_makes_no_sense_writes_nothing(desk, user_home, client, options, cause):
    with pytest.raises(Refusal, match=cause):
        desk.register(client, **options)
    assert list(user_home.iterdir()) == []


def test_a_removed_server_leaves_every_file_that_can_be_edited(desk, user_home):
    (project := user_home / "cocina").mkdir()
    elsewhere = Desk(user_home, CODEX_HOME=str(user_home / "codex"))
    desktop = desk.file(DESKTOP, CLEAN)
    desk.file("gemini", "cut-short.json")
    elsewhere.register("codex")
    desk.register(DESKTOP)
    desk.register("zed")
    desk.register("cursor", project=str(project))
    desk.register("cursor", "other")
    desk.file("zed", "cut-short.json")
    notices = unregister_everywhere(desk.registry, "notes")
    assert sorted(notice.split()[0] for notice in notices) == ["Removed"] * 3 + ["notes"]
    assert any("may still be listed in Zed" in notice for notice in notices)
    assert desktop.read_bytes() == CLEAN
    assert not elsewhere.file("codex").exists()
    assert [each.servers for each in desk.listings() if each.servers] == [{"other": "other"}]
