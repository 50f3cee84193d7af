import json
import os
import shlex
import sys

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox

from tests.support.app import PUPPET
from tray.catalog.definition import Definition
from tray.control.clients import Listing, Place
from tray.control.status import MendKind, ServerStatus, State, Use
from tray.ui.clients.standing import standing
from tray.ui.overview.activity import explanation
from tray.ui.widgets import Button

posix = pytest.mark.skipif(os.name != "posix", reason="needs a shell script")


def mend(desk, kind, name="patient"):
    desk.choose(name)
    diagnosis = desk.until(lambda: desk.status(name).diagnosis)
    desk.sees(diagnosis.sentence)
    desk.press(next(each.label for each in diagnosis.mends if each.kind is kind))


def recovers(desk):
    desk.until(lambda: desk.status("patient").state is State.READY)
    assert not desk.tab("Overview").diagnosis.isVisible()


def test_trying_again(desk, app, tmp_path):
    (flag := tmp_path / "flag").touch()
    app.add("patient", *PUPPET, "--fail-if", flag)
    desk.choose("patient")
    evidence = desk.tab("Overview").diagnosis.evidence
    desk.until(lambda: evidence.isVisible() and "told to fail" in evidence.toPlainText())
    flag.unlink()
    mend(desk, MendKind.RETRY)
    recovers(desk)


def test_locating_a_command(desk, app):
    app.add("patient", "no-such-program", *PUPPET[1:])
    mend(desk, MendKind.LOCATE)
    desk.pick(sys.executable)
    recovers(desk)
    assert desk.status("patient").definition.command == sys.executable


def test_locating_a_script(desk, app):
    app.add("patient", *PUPPET[:-1], "moved.py")
    mend(desk, MendKind.LOCATE)
    desk.pick(PUPPET[-1])
    recovers(desk)


def test_choosing_a_folder(desk, app, tmp_path):
    app.add("patient", cwd=str(tmp_path / "gone"))
    mend(desk, MendKind.CHOOSE_FOLDER)
    desk.pick(tmp_path)
    recovers(desk)


def test_entering_a_secret(desk, app):
    code = f"import os, runpy; os.environ['HERON_API_KEY']; runpy.run_path({PUPPET[-1]!r})"
    app.add("patient", sys.executable, "-c", code)
    mend(desk, MendKind.ENTER_SECRET)
    desk.type("HERON_API_KEY", " grey-and-tall ")
    desk.press("Save")
    recovers(desk)
    assert app.connect("patient").whoami()["env"]["HERON_API_KEY"] == "grey-and-tall"
    desk.sees("No keychain was found")


@posix
def test_splitting_a_command_line(desk, app):
    app.add("patient", shlex.join(PUPPET))
    mend(desk, MendKind.REDEFINE)
    recovers(desk)


@posix
def test_allowing_a_program_to_run(desk, app, tmp_path):
    (script := tmp_path / "serve").write_text(f"#!/bin/sh\nexec {shlex.join(PUPPET)}\n")
    app.add("patient", script)
    mend(desk, MendKind.ALLOW_RUNNING)
    recovers(desk)


def test_opening_the_page_of_a_missing_product(desk, app, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.host()) or True)
    app.add("patient", "npx", "something", env={"PATH": str(tmp_path)})
    mend(desk, MendKind.OPEN_PAGE)
    assert opened == ["nodejs.org"]


def test_an_edit_reaches_the_server_and_keeps_what_was_left_alone(desk, app):
    awkward = ["--note", "two\nlines ", "--blank", ""]
    app.add("patient", "no-such-program", *PUPPET[1:], *awkward, env={"KEPT": " x "})
    mend(desk, MendKind.EDIT)
    desk.type("Command", f'"{sys.executable}" ')
    desk.press("Add argument")
    desk.press("Add variable")
    desk.type("Variable's name", "KEPT")
    desk.type("Variable's value", "blue")
    desk.press("Save")
    desk.sees("KEPT is there twice")
    desk.type("Variable's name", "COLOUR")
    desk.press("Save")
    desk.dialog_closes()
    seen = app.connect("patient").whoami()
    assert (seen["argv"], seen["env"]["KEPT"], seen["env"]["COLOUR"]) == (awkward, " x ", "blue")


@pytest.mark.parametrize("is_unticked", [False, True])
def test_a_typed_credential_is_a_secret_unless_the_user_says_not(desk, app, is_unticked):
    app.add("patient", "no-such-program", *PUPPET[1:])
    mend(desk, MendKind.EDIT)
    desk.type("Command", sys.executable)
    desk.press("Add variable")
    desk.type("Variable's name", "HERON_API_KEY")
    desk.type("Variable's value", "grey-and-tall")
    if is_unticked:
        next(it for it in desk.visible(QCheckBox) if it.text() == "Secret").click()
    desk.type("Variable's value", "grey-and-tall-1234")
    desk.press("Save")
    desk.dialog_closes()
    assert app.status("patient").definition.secrets == (() if is_unticked else ("HERON_API_KEY",))
    assert app.connect("patient").whoami()["env"]["HERON_API_KEY"] == "grey-and-tall-1234"


def test_the_rarer_options_are_folded_away_until_one_is_used(desk, app, tmp_path):
    app.add("puppet")
    desk.choose("puppet")
    desk.press("Edit…")
    assert not desk.visible(QCheckBox)
    desk.press("More options")
    desk.press("Add folder")
    desk.type("Watched path", str(tmp_path))
    desk.toggle("Keep running")
    desk.press("Save")
    desk.sees("Kept running.")
    saved = app.status("puppet").definition
    assert (saved.watch, saved.shared, saved.keep_running) == ((str(tmp_path),), False, True)
    desk.press("Edit…")
    assert desk.named(QCheckBox, "Keep running").isChecked()


def test_a_bundled_server_can_be_shared_and_kept_running(desk, app):
    desk.choose("notes")
    desk.press("Options…")
    desk.toggle("One process for all clients")
    desk.toggle("Keep running")
    desk.press("Save")
    desk.dialog_closes()
    saved = app.status("notes").definition
    assert saved.shared and saved.keep_running


def test_a_client_of_a_sleeping_server_is_still_connected():
    use = Use("cursor", "Cursor", State.READY)
    status = ServerStatus(Definition(name="heron", enabled=True), State.READY, (use,))
    listing = Listing(Place("cursor"), "Cursor", "mcp.json", True, {"heron": "heron"})
    assert standing(listing, None, status).text == "Connected, asleep"
    assert explanation(status) == "Asleep until it is next called. Connected: Cursor."


def test_a_folder_is_allowed_for_code_stats(desk, app, tmp_path):
    desk.choose("code-stats")
    desk.press("Change…")
    desk.press("Add folder")
    desk.press("Choose Allowed folders")
    desk.pick(tmp_path)
    desk.press("Save")
    desk.sees(str(tmp_path))
    assert app.status("code-stats").definition.values == {"folders": (str(tmp_path),)}


def test_removing_a_server_asks_first(desk, app):
    app.add("puppet")
    desk.choose("puppet")
    desk.press("Remove server…")
    desk.press("Cancel")
    assert app.status("puppet")
    desk.press("Remove server…")
    desk.press("Remove")
    desk.sees("puppet has been removed")
    desk.until(lambda: not desk.status("puppet"))


def test_use_is_measured_only_while_it_can_be_seen(desk, app):
    app.add("puppet")
    app.connect("puppet", client="cursor")
    desk.choose("puppet")
    desk.sees("In use by Cursor")
    activity = desk.tab("Overview").activity
    desk.until(lambda: activity.figures["Memory"].text().endswith("MB"))
    assert activity.timer.isActive()
    desk.tab("Logs")
    assert not activity.timer.isActive()
    desk.tab("Overview")
    desk.window.hide()
    assert not activity.timer.isActive()


def test_a_client_that_ignores_changes_is_to_be_reopened(desk, app):
    app.add("puppet")
    desk.flip("puppet")
    desk.sees("Switched off")
    assert app.connect("puppet", client="claude-ai").tools() == []
    desk.press("Switch on")
    desk.sees("Reopen Claude Desktop")


def test_restart_gives_a_client_a_new_process(desk, app):
    app.add("puppet")
    client = app.connect("puppet")
    before = client.whoami()["pid"]
    desk.choose("puppet")
    desk.until(lambda: before in desk.status("puppet").pids)
    desk.press("Restart")
    desk.until(lambda: before not in desk.status("puppet").pids)
    assert client.whoami()["pid"] != before


def test_a_taken_name_is_kept_and_another_is_offered(desk, user_home):
    (file := user_home / ".cursor" / "mcp.json").parent.mkdir()
    file.write_text('{"mcpServers": {"notes": {"command": "theirs"}}}')
    desk.choose("notes")
    desk.press("Add to Cursor")
    offers = desk.until(lambda: [it for it in desk.visible(Button) if "Add as" in it.text()])
    desk.press(offers[0].text())
    desk.sees("Added as")
    entries = json.loads(file.read_text())["mcpServers"]
    assert len(entries) == 2 and entries["notes"] == {"command": "theirs"}


def test_comments_are_removed_only_on_request(desk, user_home):
    (file := user_home / ".claude.json").write_text(original := "{\n  // mine\n}\n")
    desk.choose("notes")
    desk.press("Add to Claude Code")
    desk.named(Button, "Repair and add")
    assert file.read_text() == original
    desk.press("Repair and add")
    desk.named(Button, "Remove from Claude Code")
    assert "notes" in json.loads(file.read_text())["mcpServers"]


@pytest.mark.parametrize(
    ("choice", "client", "file"),
    [(0, "Claude Code", ".mcp.json"), (1, "Cursor", ".cursor/mcp.json")],
)
def test_a_server_is_added_to_a_project_and_removed(desk, tmp_path, choice, client, file):
    desk.choose("notes")
    desk.tab("Overview").places.project.menu().actions()[choice].trigger()
    desk.pick(tmp_path)
    desk.sees("Added notes. The entry works on this computer alone.")
    assert "notes" in json.loads((tmp_path / file).read_text())["mcpServers"]
    desk.press(f"Remove from {client} in {tmp_path.name}")
    desk.sees("Removed notes.")
    assert not (tmp_path / file).exists()  # It held nothing but our entry.
