import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QLineEdit, QPlainTextEdit

from tests.support.app import PUPPET, is_gone
from tests.ui.adding.steps import (
    command,
    drop,
    finish,
    open_dialog,
    paste,
    pick_row,
    the_dialog,
    titles,
    way,
)
from tray.ui.adding.trial import Verdict
from tray.ui.widgets import CodeBlock

KEY = "grey-and-tall-1234"
RUN_PUPPET = f"import runpy; runpy.run_path({PUPPET[-1]!r}, run_name='__main__')"


def snippet(**servers):
    return json.dumps({"mcpServers": servers})


def puppet(*args, **fields):
    return {"command": PUPPET[0], "args": [*PUPPET[1:], *args], **fields}


def python(code):
    return {"command": sys.executable, "args": ["-c", code]}


def output(desk):
    return desk.named(QPlainTextEdit, "Output of the test").toPlainText()


def stored(app):
    return sorted(path.stem for path in Path(app.home / "servers").glob("*.json"))


@pytest.fixture
def cursor(user_home):
    (user_home / ".cursor").mkdir()
    return user_home / ".cursor" / "mcp.json"


@pytest.fixture
def bundle(tmp_path):
    run = {
        "command": sys.executable,
        "args": ["${__dirname}/main.py", "--note", "${user_config.folder}"],
        "env": {"HERON_KEY": "${user_config.key}", "LOUD": "${user_config.loud}"},
    }
    config = {
        "key": {"type": "string", "title": "Key", "sensitive": True, "required": True},
        "folder": {"type": "directory", "title": "Nest", "required": True},
        "loud": {"type": "boolean", "title": "Loud", "default": False},
    }
    manifest = {
        "manifest_version": "0.3",
        "name": "heron",
        "version": "1.0.0",
        "description": "Stands in rivers.",
        "author": {"name": "Tests"},
        "server": {"type": "binary", "entry_point": "main.py", "mcp_config": run},
        "user_config": {key: it | {"description": "Its own."} for key, it in config.items()},
    }
    with zipfile.ZipFile(path := tmp_path / "heron.mcpb", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.write(PUPPET[-1], "main.py")
    return path


def test_a_pasted_server_is_filled_in_tested_and_added_to_a_client(cursor, desk, app):
    paste(desk, snippet(heron=puppet(env={"HERON_API_KEY": "<YOUR_API_KEY>"})))
    assert "puppet.py" in command(desk)
    desk.press("Continue")
    desk.sees("Fill in HERON_API_KEY")
    assert desk.named(QLineEdit, "HERON_API_KEY").echoMode() == QLineEdit.EchoMode.Password
    desk.type("HERON_API_KEY", KEY)
    desk.press("Test it")
    desk.sees("It works, and has")
    (verdict,) = desk.visible(Verdict)
    desk.until(lambda: verdict.label.width() > verdict.width() / 2)
    assert stored(app) == []
    assert all(
        each.accessibleName() or each.text()
        for each in desk.visible(QAbstractButton)
        if each.focusPolicy() != Qt.FocusPolicy.NoFocus
    )
    finish(desk, "Cursor")
    desk.sees("Added heron to Cursor.")
    desk.until(lambda: desk.sidebar.chosen.name == "heron")
    assert list(json.loads(cursor.read_text())["mcpServers"]) == ["heron"]
    assert app.connect("heron").whoami()["env"]["HERON_API_KEY"] == KEY
    assert KEY not in cursor.read_text() + Path(app.home / "servers/heron.json").read_text()


@pytest.mark.parametrize("leave", ["Stop", "Back", "Cancel"])
def test_nothing_runs_until_the_click_and_leaving_ends_it(desk, app, tmp_path, leave):
    mark = tmp_path / "pid"
    code = (
        f"import os, sys; print(os.getpid(), file=open({str(mark)!r}, 'a'), flush=True); "
        "print('warming up', file=sys.stderr); sys.stdin.read()"
    )
    paste(desk, snippet(slow=python(code)))
    desk.press("Continue")
    desk.press("Back")
    assert not mark.exists()
    desk.press("Test it")
    desk.until(lambda: "warming up" in output(desk))
    desk.press(leave)
    desk.until(lambda: all(is_gone(int(pid)) for pid in mark.read_text().split()))
    assert stored(app) == []


def test_a_failed_test_is_diagnosed_and_mended_in_the_draft(desk, app):
    paste(desk, snippet(heron=python(f"import os; os.environ['HERON_API_KEY']; {RUN_PUPPET}")))
    desk.press("Test it")
    desk.until(lambda: "KeyError" in output(desk))
    (mend,) = desk.until(
        lambda: [it for it in desk.visible(QAbstractButton) if it.text().startswith("Enter")]
    )
    desk.press(mend.text())
    desk.type("HERON_API_KEY", KEY)
    desk.press("Test it")
    desk.sees("It works")
    finish(desk)
    assert app.connect("heron").whoami()["env"]["HERON_API_KEY"] == KEY


def test_a_mend_keeps_the_answers_and_shows_no_secret(desk, app):
    entry = puppet("--token", "<YOUR_TOKEN>", env={"HERON_API_KEY": "<YOUR_API_KEY>"})
    paste(desk, snippet(heron=entry | {"command": "no-such-program"}))
    desk.type("HERON_API_KEY", KEY)
    desk.type("YOUR_TOKEN", KEY[::-1])
    desk.press("Test it")
    (mend,) = desk.until(
        lambda: [it for it in desk.visible(QAbstractButton) if it.text().startswith("Locate")]
    )
    desk.press(mend.text())
    desk.pick(sys.executable)
    assert sys.executable in command(desk) and KEY[::-1] not in command(desk)
    finish(desk)
    seen = app.connect("heron").whoami()
    assert (seen["argv"], seen["env"]["HERON_API_KEY"]) == (["--token", KEY[::-1]], KEY)
    desk.until(lambda: "--token ••••••" in desk.named(CodeBlock, "Command").toPlainText())


def test_a_blank_that_is_typed_over_is_not_asked_for(desk, app):
    paste(desk, snippet(heron=puppet("--nest", "/path/to/nest")))
    desk.qtbot.mouseClick(desk.named(QAbstractButton, "Edit…"), Qt.MouseButton.LeftButton)
    (blank,) = [it for it in desk.visible(QLineEdit) if it.text() == "${setting.nest}"]
    blank.setText("reeds")
    desk.press("Done")
    finish(desk)
    assert app.status("heron").definition.settings == ()
    assert app.connect("heron").whoami()["argv"] == ["--nest", "reeds"]


def test_an_answer_can_be_mended_where_a_diagnosis_leads(desk, app, tmp_path):
    code = f"import os, sys; os.listdir(sys.argv.pop()); {RUN_PUPPET}"
    paste(desk, snippet(heron={"command": sys.executable, "args": ["-c", code, "/path/to/nest"]}))
    (title,) = [it.title for it in the_dialog(desk).review.chosen()[0][0].fields]
    desk.type(title, str(nest := tmp_path / "nest"))
    nest.mkdir()
    desk.press("Continue")
    nest.rmdir()
    desk.press("Add")
    desk.sees("Not working")
    desk.press("Edit settings…")
    desk.type(title, str(tmp_path))
    desk.press("Save")
    desk.dialog_closes()
    assert app.connect("heron").whoami()["pid"]


def test_a_draft_can_be_edited_and_renamed(desk, app):
    paste(desk, shlex.join(["no-such-program", *PUPPET[1:]]))
    desk.type("Name", "notes")
    desk.qtbot.mouseClick(desk.named(QAbstractButton, "Edit…"), Qt.MouseButton.LeftButton)
    desk.type("Command", sys.executable)
    desk.press("More options")
    desk.toggle("Keep running")
    desk.press("Done")
    assert "no-such-program" not in command(desk)
    desk.press("Continue")
    desk.sees("There is already a server called “notes”")
    desk.type("Name", "heron")
    finish(desk)
    saved = app.status("heron").definition
    assert (saved.command, saved.keep_running) == (sys.executable, True)


def test_several_servers_are_all_offered_and_only_the_ticked_are_added(desk, app):
    dialog = paste(desk, snippet(heron=puppet(), crow=puppet(), wren=puppet("--note", "x")))
    entries = desk.until(lambda: dialog.review).list
    assert titles(entries) == ["heron", "crow", "wren"]
    pick_row(desk, entries, "crow")
    desk.qtbot.keyClick(entries, " ")
    finish(desk, action="Add 2 servers")
    desk.sees("Added heron and wren.")
    assert stored(app) == ["heron", "wren"]


def test_a_refusal_midway_returns_to_that_server_and_repeats_nothing(desk, app):
    dialog = paste(desk, snippet(heron=puppet(), crow=puppet()))
    desk.until(lambda: dialog.review)
    desk.press("Continue")
    app.add("crow")
    desk.press("Add 2 servers")
    desk.sees("already a server called “crow”")
    desk.type("Name", "raven")
    finish(desk)
    assert stored(app) == ["crow", "heron", "raven"]


def test_two_hundred_servers_in_one_text_cost_one_form(desk):
    drop(desk.window, text=snippet(**{f"s{n}": {"command": f"server-{n}"} for n in range(200)}))
    dialog = the_dialog(desk)
    assert desk.until(lambda: dialog.review).list.count() == 200
    assert len([it for it in dialog.findChildren(QLineEdit) if it.accessibleName() == "Name"]) == 1
    desk.press("Continue")
    desk.named(QAbstractButton, "Add 200 servers")


def test_text_that_is_no_server_is_refused_and_kept(desk):
    dialog = paste(desk, '{"mcpServers": {"heron": ')
    desk.until(dialog.problem.isVisible)
    assert dialog.ways.box.toPlainText().endswith('"heron": ') and not dialog.review


def test_a_missing_runtime_is_named_with_its_link(desk, app, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.host()) or True)
    paste(
        desk, snippet(heron={"command": "npx", "args": ["heron"], "env": {"PATH": str(tmp_path)}})
    )
    desk.press("Get Node.js")
    assert opened == ["nodejs.org"]


def test_a_chosen_script_can_restart_on_change(desk, app, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    script = shutil.copy(PUPPET[-1], tmp_path / "heron.py")
    desk.qtbot.keyClick(desk.window, "n", Qt.KeyboardModifier.ControlModifier)
    way(desk, the_dialog(desk), "A file or folder")
    desk.press("Choose a file…")
    desk.pick(script)
    assert str(script) in command(desk)
    assert not desk.named(QCheckBox, "Restart on change").isChecked()
    desk.toggle("Restart on change")
    finish(desk)
    assert app.status("heron").definition.watch
    assert app.connect("heron").call("echo", text="here") == "here"


def test_a_dropped_bundle_becomes_a_form_and_keeps_its_answers_in_an_update(
    desk, app, bundle, tmp_path
):
    drop(desk.window, bundle)
    desk.sees("Stands in rivers.")
    desk.type("Key", KEY)
    desk.type("Nest", str(tmp_path))
    desk.toggle("Loud")
    assert str(tmp_path) in command(desk)
    finish(desk)
    seen = app.connect("heron").whoami()
    assert (seen["env"]["HERON_KEY"], seen["env"]["LOUD"]) == (KEY, "true")
    assert seen["argv"] == ["--note", str(tmp_path)]
    desk.until(lambda: str(tmp_path) in desk.named(CodeBlock, "Command").toPlainText())

    drop(desk.window, bundle)
    assert desk.named(QLineEdit, "Key").placeholderText() == "Unchanged"
    assert desk.named(QLineEdit, "Nest").text() == str(tmp_path)
    finish(desk)
    assert stored(app) == ["heron"]
    assert app.connect("heron").whoami()["env"]["HERON_KEY"] == KEY


def test_closing_the_dialog_discards_a_tested_bundle(desk, app, bundle, tmp_path):
    dialog = open_dialog(desk)
    drop(dialog, bundle, bundle)
    desk.sees("one file or folder at a time")
    drop(dialog, bundle)
    desk.type("Key", KEY)
    desk.type("Nest", str(tmp_path))
    desk.press("Test it")
    desk.sees("It works")
    desk.press("Cancel")
    desk.until(lambda: not any("main.py" in files for _, _, files in os.walk(app.home.path)))
    assert stored(app) == []


def test_a_client_whose_file_is_broken_is_named_and_the_server_is_kept(cursor, desk, app):
    cursor.write_text('{"mcpServers": ')
    paste(desk, snippet(heron=puppet()))
    command(desk)
    finish(desk, "Cursor")
    desk.sees("Not added to Cursor")
    assert (stored(app), cursor.read_text()) == (["heron"], '{"mcpServers": ')


def test_closing_while_saving_stops_and_tells_what_was_added(cursor, desk, app):
    dialog = paste(desk, snippet(heron=puppet(), crow=puppet(), wren=puppet()))
    dialog.saving_made.connect(lambda saving: saving.saved.connect(dialog.cancel.click))
    finish(desk, "Cursor", action="Add 3 servers")
    desk.sees("Added heron to Cursor.")
    assert stored(app) == list(json.loads(cursor.read_text())["mcpServers"]) == ["heron"]
