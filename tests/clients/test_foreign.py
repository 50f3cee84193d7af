import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.catalog.definition import Definition
from tray.clients.config import Config
from tray.clients.foreign import LeftAlone, read_entry
from tray.clients.likeness import Lookalikes, essence
from tray.clients.locations import Target
from tray.clients.plain import plain_entry, portable_entry
from tray.clients.receipts import Receipt
from tray.clients.reports import Place
from tray.clients.rewriting import patch_for, rewritten
from tray.clients.table import client_by_id


def read(client, **entry):
    return read_entry(client_by_id(client), "a", {"command": "x"} | entry)


@pytest.mark.parametrize(
    ("client", "entry", "reason"),
    [
        ("windsurf", {"serverUrl": "https://example.com"}, "both a command"),
        ("zed", {"command": None, "settings": {}}, "no command"),
        ("zed", {"args": ["$HOME"]}, "only Zed"),
        ("gemini", {"args": ["$ROOT"]}, "only Gemini"),
        ("vscode", {"sandboxEnabled": True}, "sandboxEnabled"),
        ("vscode", {"args": ["~/a", "--b=~/b"]}, "only some"),
        ("cursor", {"args": ["connect", "a", "--home", "/other"]}, "another MCP Tray"),
        ("cursor", {"args": "--zoom 3"}, "“args”"),
        ("cursor", {"args": ["\ud800"]}, "character|“args”"),
        ("cursor", {"env": {"DATA": "C:\temp"}}, "not doubled"),
        ("cursor", {"env": {"DB": "pg://me:hunter2@${env:HOST}/x"}}, "DB seems"),
        ("claude-code", {"env": {"A_KEY": "${A_KEY:-tide-7f3a9c1e}"}}, "A_KEY seems"),
        ("claude-code", {"args": ["${A_KEY:-tide-7f3a9c1e}"]}, "default"),
        ("claude-code", {"args": ["--token", "${T:-tide-7f3a9c1e}"]}, "secret"),
        ("claude-code", {"args": ["${A:-${B}}"]}, "only Claude Code"),
    ],
)
def test_an_entry_that_cannot_be_reproduced_is_left_alone(client, entry, reason):
    with pytest.raises(LeftAlone, match=reason):
        read(client, **entry)


def test_what_the_client_works_out_stays_in_the_entry():
    env = {"PATH": "/more", "UNSET": None, "PORT": 80, "AUTH": "Bearer ${input:key}"}
    reading = read("vscode", env=env | {"ZOOM": "3"}, cwd="sub", envFile=".env")
    assert reading.rest == {"command": "x", "env": env, "cwd": "sub", "envFile": ".env"}
    assert (reading.definition.env, reading.definition.cwd) == ({"ZOOM": "3"}, "")
    with_file, without = read("vscode", envFile="a").definition, read("vscode").definition
    assert essence(with_file, {}, "") != essence(without, {}, "")


def test_the_keychain_is_asked_only_about_servers_that_may_be_the_same():
    same, other = (read("cursor", args=[it, "--token", "tide-7f3a9c1e"]) for it in "ab")
    asked = []
    known = Lookalikes("/me", lambda server: asked.append(server) or same.secrets)
    known.add(same.definition)
    known.add(other.definition)
    assert list(known.of(same.definition, same.secrets)) == [(same.definition, same.secrets)]
    assert not list(known.of(same.definition, {"ARG_TOKEN": "another"}))
    assert asked == [same.definition]


def test_a_reference_in_a_secrets_place_is_no_secret():
    args = ["--token", "${T}", "pg://me:${P}@db", "Authorization: Bearer ${T}"]
    reading = read("claude-code", args=args, env={"DB": "pg://me:${P}@db", "A_KEY": "${K}"})
    assert reading.secrets == {}
    assert read("claude-code", args=["pg://me:hunter2${N}@db"]).secrets == {"ARG_SECRET": "hunter2"}


def test_zeds_older_form_and_a_script_with_newlines_are_read():
    it = read("zed", command={"path": "py", "args": ["-c", "if a:\n\tb"], "env": {"Z": "3"}})
    assert it.definition.args == ("-c", "if a:\n\tb")
    assert (it.definition.command, it.definition.env) == ("py", {"Z": "3"})


def test_a_plain_entry_spells_out_the_tilde_and_refuses_what_a_client_would_expand():
    server = Definition(name="a", command="x", args=("~/a",), secrets=("K",))
    entry = plain_entry(client_by_id("cursor"), server, {"K": "a$b"}, {}, "/me")
    assert entry == {"command": "x", "args": ["/me/a"], "env": {"K": "a$b"}}
    with pytest.raises(LeftAlone, match="for a variable"):
        plain_entry(client_by_id("gemini"), server, {"K": "a$b"}, {}, "/me")


def test_each_client_refers_to_a_secret_in_its_own_way():
    server = Definition(name="a", command="npx", args=("@a/b", "https://x/y"), secrets=("K",))
    assert portable_entry(client_by_id("vscode"), server, {})[0]["env"] == {"K": "${env:K}"}
    assert portable_entry(client_by_id("codex"), server, {})[0]["env_vars"] == ["K"]
    with pytest.raises(LeftAlone, match="needs a secret"):
        portable_entry(client_by_id("zed"), server, {})


@pytest.mark.parametrize("path", ["/srv/a", "--in=/srv", "~/a", "C:\\a", "sqlite:///a.db"])
def test_a_path_on_this_machine_is_not_portable(path):
    with pytest.raises(LeftAlone, match="on this machine"):
        portable_entry(client_by_id("cursor"), Definition(name="a", command="x", args=(path,)), {})


@given(
    client=st.sampled_from(["cursor", "gemini"]),
    secret=st.text("ab1ñ\\\"'/", max_size=6).map("tide-7f3a{}".format),
    args=st.lists(st.text('añ" ]', max_size=4), max_size=3),
    indent=st.sampled_from([None, 0, 2, "\t"]),
    escaped=st.booleans(),
)
def test_a_receipt_holds_no_secret_and_gives_the_bytes_back(client, secret, args, indent, escaped):
    entry = {"env": {"A_KEY": secret}, "command": "x", "args": [*args, "--token", secret]}
    data = {"mcpServers": {"a": entry, "b": {"command": "y"}}}
    content = json.dumps(data, indent=indent, ensure_ascii=escaped).encode()
    config = Config(Target(Place(client), "file", ("mcpServers",)), content)
    ours, secrets = {"command": "us", "args": ["connect"]}, {"A_KEY": secret}
    receipt = Receipt.of(config.target, "a", "a", secrets, patch_for(config, "a", ours))
    assert "tide" not in repr(receipt)
    if not (escaped and "ñ" in secret):
        undone = receipt.patch_with(secrets).undone(rewritten(config, {"a": ours}))
        assert list(undone) == [content]
