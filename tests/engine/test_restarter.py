"""Restart on change."""

import shutil
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually
from tests.support.wire import text_of
from tray.engine.restarter import counts

CHANGED = "notifications/tools/list_changed"


@pytest.fixture
def script(tmp_path):
    (tmp_path / "src").mkdir()
    return Path(shutil.copy(PUPPET[-1], tmp_path / "src"))


def save_by_renaming(script, tool):
    draft = script.with_name("draft~")
    draft.write_text(script.read_text().replace("list(TOOLS)", f"list(TOOLS) + [{tool!r}]"))
    draft.replace(script)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_each_save_brings_the_new_tools_to_a_connected_client(app, script, whole_folder):
    app.add(
        "puppet", *PUPPET[:-1], script, watch=(str(script.parents[1] if whole_folder else script),)
    )
    client = app.connect("puppet")
    for tool in ("first", "second"):
        save_by_renaming(script, tool)
        client.expect(CHANGED)
        assert tool in client.tools()


def test_a_call_in_flight_finishes_first(app, script):
    app.add("puppet", *PUPPET[:-1], script, watch=(str(script),))
    app.add("bystander", *PUPPET[:-1], script, watch=(str(script),))
    client, bystander = app.connect("puppet"), app.connect("bystander")
    key = client.send_call("ask", method="roots/list")
    question = client.expect("roots/list")
    save_by_renaming(script, "new")
    bystander.expect(CHANGED)
    client.write_message(id=question["id"], result={"roots": []})
    assert "roots" in text_of(client.answer(key))
    client.expect(CHANGED)


def test_a_save_mends_a_server_that_would_not_start(app, script):
    good = script.read_text()
    script.write_text("oops(")
    app.add("puppet", *PUPPET[:-1], script, watch=(str(script),))
    client = app.connect("puppet")
    script.write_text(good)
    client.expect(CHANGED)
    assert client.call("echo", text="mended") == "mended"


def test_a_server_that_writes_code_into_its_own_folder_comes_to_rest(app, script):
    script.write_text(
        f"open({str(script.with_name('made.py'))!r}, 'w').write('')\n" + script.read_text()
    )
    app.add("puppet", *PUPPET[:-1], script, watch=(str(script.parent),))
    app.connect("puppet")
    eventually(lambda: any("no longer restarts" in it.text for it in app.timeline("puppet")))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("server.py", True),
        ("lib/deep/tool.ts", True),
        ("package.json", True),
        (".env", True),
        ("notes.json", False),
        ("server.log", False),
        ("data/store.sqlite-wal", False),
        (".git/hooks/x.sh", False),
        ("web/node_modules/a/index.js", False),
        (".venv/lib/a.py", False),
        (".#server.py", False),
    ],
)
def test_only_code_counts_in_a_watched_folder(tmp_path, name, expected):
    assert counts(tmp_path / name, [tmp_path]) is expected
