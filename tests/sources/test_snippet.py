import io
import json
import os
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.engine.launch import Origin, plan_launch
from tray.sources.answers import MASK, completed, shown_command
from tray.sources.snippet import read_snippet, text_in
from tray.system.errors import Refusal

SAMPLES = sorted(Path(__file__).with_name("snippets").glob("*.txt"))
MAPAS = ["uvx", "mapas", "--zoom", "3"]
ENTRY = '{"command": "uvx", "args": ["mapas", "--zoom", "3"]}'


def words(draft):
    return [draft.definition.command, *draft.definition.args]


def launched(draft, **answers):
    """Its arguments and its own variables, and what went to the keychain."""
    definition, secrets = completed(draft, answers, os.getcwd(), "/home/me")
    assert not any(value in repr(definition) for value in secrets.values())
    launch = plan_launch(definition, Origin({}, "/"), secrets, [], "")
    env = {name: value for name, value in launch.env.items() if name not in ("PATH", "PYTHONUTF8")}
    return list(launch.argv[1:]), env, list(secrets.values())


def entry(**fields):
    (draft,) = read_snippet(json.dumps({"mapas": {"command": "prog"} | fields}))
    return draft


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_sample_gives_the_same_server_however_it_is_saved(sample, encoding):
    text = sample.read_text(encoding="utf-8")
    for form in (text, text.replace("\n", "\r\n"), text.replace(" ", "\xa0")):
        (draft,) = read_snippet(text_in(io.BytesIO(form.encode(encoding))))
        assert (draft.definition.name, words(draft)) == ("mapas", MAPAS)
        asked = [(field.key, field.secret) for field in draft.fields]
        assert asked == [("MAPS_API_KEY", True)] * (sample.stem == "placeholder")


@pytest.mark.parametrize(
    "text",
    [
        ENTRY,
        ENTRY[1:-1],
        f'"mcpServers": {{"mapas": {ENTRY}}}',
        f'Add this to your config:\n{{"mapas": {ENTRY}}}\nThen restart the app.',
        f'{{"mcpServers": {{\n...\n"mapas": {ENTRY}}}}}',
        f'{{"tasks": {{"command": "make"}}, "mcp": {{"servers": {{"mapas": {ENTRY}}}}}}}',
        '{"context_servers": {"mapas": {"command": {"path": "uvx", "args": "mapas --zoom 3"}}}}',
        '{"mcp": {"mapas": {"type": "local", "command": ["uvx", "mapas", "--zoom", 3]}}}',
        f"Run:\n```sh\npip install uv\n```\nIn one:\n```json\n{ENTRY}\n```\nOr:\n```\n{ENTRY}\n```",
        "uvx mapas --zoom 3",
        "`uvx mapas –zoom 3`",
        "# Start it\npip install uv && uvx mapas --zoom 3  # as you like",
        "PS C:\\> uvx mapas `\n --zoom 3",
        "claude mcp add mapas -s user uvx mapas --zoom 3",
        "codex mcp add mapas -- uvx mapas --zoom 3",
        f"claude mcp add-json mapas '{ENTRY}'",
        f"""code --add-mcp '{{"name": "mapas", {ENTRY[1:]}'""",
        "[mcp_servers.mapas]\ncommand = “uvx mapas --zoom 3”",
    ],
)
def test_other_forms_give_it_too(text):
    (draft,) = read_snippet(text)
    assert (draft.definition.name, words(draft)) == ("mapas", MAPAS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("  \n", "no server"),
        ('{"theme": "dark"}', "no server"),
        ("npm install -g mapas", "not one that installs"),
        ("npx -y @smithery/cli@latest install @a/mapas --client claude", "not one that installs"),
        ("uv run mcp install server.py", "not one that installs"),
        ("npx install-mcp mapas --client cursor", "not one that installs"),
        ('{"a": {\n"command": "x"\n"args": []}}', r"comma is missing \(line 2\)"),
        ('{"a": {"command": "C:\\Users\\x"}}', "backslash"),
        ('{"a": {"command": "x", "command": "y"}}', "twice"),
        ('{"a": {"command": "x", "args": [', "cut short"),
        ('{"a":' * 300 + "1" + "}" * 300, "200 levels"),
        ("prog 'open", "never closed"),
        ("prog | tee log", "only a shell"),
        ("claude mcp add mapas", "lacks"),
    ],
    ids=lambda text: text[:20],
)
def test_a_text_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_snippet(text)


def test_all_servers_are_offered_and_those_that_cannot_be_added_say_why():
    listed = {"a b": {"command": "x"}, "web": {"url": "wss://example.com/mcp"}}
    listed |= {"eaten": {"command": "C:\new"}, "odd": {"command": "x", "args": [{}]}}
    local, web, eaten, odd = read_snippet(json.dumps({"mcpServers": listed}))
    assert (local.definition.name, local.obstacle) == ("a-b", "")
    assert "not a web address" in web.obstacle
    assert "backslashes" in eaten.obstacle and "args" in odd.obstacle


def test_a_block_that_cannot_be_read_costs_no_other():
    (draft,) = read_snippet(f"```\ncurl x | sh\n```\n```json\n{ENTRY}\n```")
    assert words(draft) == MAPAS and "only a shell" in draft.notes[0]


def test_too_many_servers_or_fields_are_refused():
    with pytest.raises(Refusal, match="1000 servers"):
        read_snippet(json.dumps({n: {"command": "x"} for n in range(1001)}))
    with pytest.raises(Refusal, match="200 values"):
        entry(args=[f"/path/to/{n}" for n in range(201)])


def test_a_path_with_spaces_is_not_taken_for_a_line():
    assert words(entry(command=r"C:\Program Files\x.exe")) == [r"C:\Program Files\x.exe"]


@pytest.mark.parametrize(
    "blank",
    [
        *("<key>", "YOUR_API_KEY", "your-api-key-here", "sk-...", "ghp_xxxxxxxx", "api_key"),
        *("${input:key}", "${API_KEY}", "$API_KEY", "{{API_KEY}}", "REPLACE_ME"),
    ],
)
def test_a_placeholder_is_asked_for_and_never_saved(blank):
    draft = entry(env={"API_KEY": blank}, args=["--token", blank.replace("api_key", "token")])
    with pytest.raises(Refusal, match="needs a value"):
        launched(draft)
    answers = {field.key: " s3cret\n" for field in draft.fields}
    assert launched(draft, **answers)[:2] == (["--token", "s3cret"], {"API_KEY": "s3cret"})
    assert "s3cret" not in shown_command(draft, answers)


def test_a_placeholder_may_be_a_part_or_a_path(tmp_path):
    draft = entry(args=["--dir", "/path/to/notes", "-v", "/path/to/data:/data", "db://<host>/x"])
    assert [(it.key, it.type) for it in draft.fields] == [
        ("dir", "directory"),
        ("path", "string"),
        ("host", "string"),
    ]
    args = launched(draft, dir=str(tmp_path), path="/a", host="h")[0]
    assert args == ["--dir", str(tmp_path), "-v", "/a:/data", "db://h/x"]


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        ({"args": ["<path-to-your-vault>"]}, "directory"),
        ({"args": ["<absolute path to mapas>/dist/index.js"]}, "directory"),
        ({"args": ["<path/to/server.py>"]}, "file"),
        ({"args": ["-v", "$PWD/maps:/data"]}, "directory"),
        ({"env": {"MAPS_ROOT": "<path-to-maps>"}}, "directory"),
        ({"args": ["<path-to-new.db>"]}, "string"),
        ({"args": ["--project", "<your-project>"]}, "string"),
        ({"args": ["me@host:<path-to-repo>"]}, "string"),
        ({"command": "", "url": "https://maps.example/<path-to-project>/mcp"}, "string"),
    ],
)
def test_a_placeholder_for_a_place_on_this_computer_gets_a_chooser(given, kind):
    assert [it.type for it in entry(**given).fields] == [kind]


def test_a_default_that_only_vs_code_could_fill_in_is_asked_for():
    inputs = [{"id": "db", "default": "${workspaceFolder}/a.db"}, {"id": "zoom", "default": "3"}]
    server = {"command": "prog", "args": ["${input:db}", "${input:zoom}"]}
    (draft,) = read_snippet(json.dumps({"inputs": inputs, "servers": {"a": server}}))
    with pytest.raises(Refusal, match=r"needs a value for db\."):
        launched(draft)
    assert launched(draft, db="/a.db")[0] == ["/a.db", "3"]


@pytest.mark.parametrize("end", ["--db md:", "--db=md:", ":memory:", "sqlite::memory:"])
def test_a_command_may_end_in_a_colon(end):
    (draft,) = read_snippet(f"If you've got uv, run:\nuvx mapas {end}\n- Or:")
    assert words(draft) == ["uvx", "mapas", *end.split()]


def test_a_docker_option_s_value_is_not_taken_for_the_name():
    (draft,) = read_snippet("docker run -i --publish 80:80 --workdir /w acme/mapas")
    assert draft.definition.name == "mapas"


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ("mapas --transport http --port 80", "--transport http"),
        ("mapas streamable-http", "streamable-http"),
        ("mapas --sse", "--sse"),
        ("mapas --transport stdio", ""),
        ("mapas --scheme http", ""),
        ("bridge --sse https://maps.example/sse", ""),
    ],
)
def test_a_command_that_would_wait_at_a_web_address_gets_a_note(args, named):
    notes = entry(args=args).notes
    assert [f"“{named}”" in note for note in notes] == [True] * bool(named)


def test_ordinary_values_and_a_shell_s_own_variables_are_left_alone():
    args = ["-c", 'exec prog "${PORT}" <in', "(?P<name>x)", "yourdomain.com", "./..."]
    draft = entry(command="sh", args=args, env={"MODE": "token", "DEBUG": True})
    assert not draft.fields and launched(draft) == (args, {"MODE": "token", "DEBUG": "true"}, [])


def test_a_tilde_in_a_variable_is_the_home_folder():
    env = launched(entry(env={"A": "~/a", "B": "<where>", "C": "~1.2"}), B="~/b")[1]
    assert env == {
        "A": os.path.expanduser("~") + "/a",
        "B": os.path.expanduser("~") + "/b",
        "C": "~1.2",
    }


def test_real_credentials_go_to_the_keychain():
    (draft,) = read_snippet("claude mcp add -e API_KEY=k3y-1 A=b m -- prog --password hunter2")
    args, env, secrets = launched(draft)
    assert (args, env) == (["--password", "hunter2"], {"API_KEY": "k3y-1", "A": "b"})
    assert sorted(secrets) == ["hunter2", "k3y-1"] and MASK in shown_command(draft, {})


def test_an_answer_that_holds_a_password_becomes_a_secret():
    address = "postgres://me:hunter2@db/x"
    draft = entry(env={"DATABASE": "<address>"})
    assert launched(draft, DATABASE=address) == ([], {"DATABASE": address}, [address])


def test_nothing_in_a_command_can_hide_from_the_user():
    assert shown_command(entry(args=["a\nb\u202e"]), {}) == r"prog 'a\nb\u202e'"


@given(st.lists(st.text("abc -'\"\\|&#;=é", min_size=1), max_size=5))
def test_a_quoted_line_gives_back_its_words(args):
    (draft,) = read_snippet(shlex.join(["prog", *args]))
    assert words(draft) == ["prog", *args]


PIECES = ["{", "}", '"a"', '"command"', ":", ",", "[", "]", "\n", " ", "```", "x", "=", "'", "“"]


@given(st.lists(st.sampled_from([*PIECES, "claude mcp add ", "--", "<b>", "cd", "\\", "env"])))
def test_any_text_gives_drafts_or_a_refusal(pieces):
    try:
        assert read_snippet("".join(pieces))
    except Refusal as refusal:
        assert str(refusal).endswith(".")
