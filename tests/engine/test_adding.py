"""Trying and saving drafts in the real engine."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually, is_gone
from tests.support.bundles import manifest, pack
from tray.catalog.definition import Definition
from tray.control import adding
from tray.control.client import Answer, Control
from tray.control.servers import ListServers
from tray.engine.launch import Origin, plan_launch
from tray.system.errors import Refusal
from tray.timeline.reader import TimelineReader

SILENT = "import os, sys, time; print(os.getpid(), file=sys.stderr, flush=True); time.sleep(99)"


@pytest.fixture
def control(app):
    with Control(app.home) as control:
        yield control


def pasted(control, command, **fields):
    entry = {"command": command[0], "args": command[1:]} | fields
    return control.ask(adding.ReadSnippet(json.dumps({"it": entry})))[0]


def files(app):
    return [it for it in Path(app.home.path).glob("*/*") if it.parent.name != "run"]


def until(control, kind):
    while not isinstance(it := control.receive(), kind):
        pass
    return it


def first_number(control):
    """That the test's process prints."""
    while True:
        for entry in TimelineReader(until(control, adding.TrialLogged).folder).read():
            if entry.text.isdigit():
                return int(entry.text)


def test_a_trial_lists_the_tools_and_saves_nothing(app, control):
    before = control.ask(ListServers())
    draft = pasted(control, PUPPET, env={"API_KEY": "<key>"})
    trial = control.ask(adding.TryDraft("t", draft, {"API_KEY": "hush"}))
    assert trial.diagnosis is None and "whoami" in trial.tools
    control.ask(adding.EndAdding("t"))
    assert control.ask(ListServers()) == before and not files(app)


def test_a_failed_trial_gives_its_masked_output_and_a_diagnosis(control):
    code = "import os, sys; print(os.environ['API_KEY'], file=sys.stderr); import unheard_of"
    draft = pasted(control, [sys.executable, "-c", code], env={"API_KEY": "hush-hush-1"})
    control.send(1, request := adding.TryDraft("t", draft))
    folder = until(control, adding.TrialLogged).folder
    assert "unheard_of" in request.read_result(until(control, Answer).result).diagnosis.sentence
    output = "\n".join(entry.text for entry in TimelineReader(folder).read())
    assert "ModuleNotFoundError" in output and "hush" not in output


@pytest.mark.parametrize("ending", ["cancel", "front end dies", "quit", "engine dies"])
def test_a_trial_that_is_cut_short_leaves_nothing(app, control, tmp_path, ending):
    server = {"type": "python", "mcp_config": {"command": sys.executable, "args": ["-c", SILENT]}}
    (draft,) = control.ask(adding.ReadPath(str(pack(tmp_path / "b.mcpb", manifest(server=server)))))
    assert not files(app)
    control.send(1, adding.TryDraft("t", draft))
    pid = first_number(control)
    assert os.path.isdir(draft.definition.bundle)
    if ending == "cancel":
        control.send(2, adding.EndAdding("t"))
        assert until(control, Answer) == Answer(1, refusal=adding.CANCELLED)
    elif ending == "front end dies":
        control.hang_up()
    elif ending == "quit":
        app.run("quit")
    else:
        (engine := app.engine()).kill()
        eventually(lambda: is_gone(engine.pid))
        app.run("list")
    eventually(lambda: is_gone(pid) and not files(app))


def test_a_taken_name_is_avoided_and_never_overwritten(control):
    control.ask(adding.SaveDraft("t", draft := pasted(control, PUPPET)))
    assert pasted(control, PUPPET).definition.name == "it-2"
    with pytest.raises(Refusal, match="already"):
        control.ask(adding.SaveDraft("t", draft))


def test_a_missing_runtime_comes_with_its_page(control, tmp_path):
    bare = {"PATH": str(tmp_path)}
    assert pasted(control, ["npx", "x"], env=bare).missing.product == "Node.js"
    assert pasted(control, ["docker", "x"], env=bare).missing.page.startswith("https://")
    assert pasted(control, ["uvx", "x"], env=bare).missing is None


@pytest.mark.skipif(os.name != "posix", reason="makes a program without a suffix")
def test_our_own_uv_runs_only_for_a_user_who_has_none(tmp_path):
    def launch():
        origin = Origin({"PATH": str(tmp_path)}, "/")
        return plan_launch(Definition(name="a", command="uvx"), origin, {}, [], "")

    assert launch().found and launch().env["PATH"] == str(tmp_path)
    (tmp_path / "uvx").touch(0o700)
    assert launch().argv == (str(tmp_path / "uvx"),)
