"""Commands that fail in clients, and simply work here."""

import asyncio
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.app import PUPPET, eventually, is_gone
from tray.catalog.definition import Definition
from tray.engine.launch import Origin, plan_launch
from tray.system import commands, login_shell
from tray.system.errors import Refusal

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no login shell")
needs_bash = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def install_node(home, version):
    """As nvm lays it out. This `node` is the puppet, which tells its version."""
    folder = home / f".nvm/versions/node/v{version}/bin"
    write(folder / "node", f"#!/bin/sh\nNODE={version} exec {shlex.join(PUPPET)}\n")
    write(folder.parent / "lib/npx-cli.js", "#!/usr/bin/env node\n")
    (folder / "npx").symlink_to("../lib/npx-cli.js")
    return folder


def ask_shell(shell="bash"):
    env = {**os.environ, "SHELL": shutil.which(shell) or shell, "PATH": os.defpath}
    return asyncio.run(login_shell.login_path(env))


@needs_bash
@pytest.mark.parametrize("file", [".bash_profile", ".bashrc"])
def test_a_command_on_the_shells_path_is_found(app, user_home, monkeypatch, file):
    folder = install_node(user_home, "22.1.0")
    noise = "echo Welcome; echo PATH=/no >&2; read answer; sleep 300 &\nprintf '\\033[0m\\377'"
    write(user_home / file, f"{noise}\nexport PATH={shlex.quote(str(folder))}:$PATH\n")
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    app.add("a", "npx")
    assert app.run("doctor", "a").stdout == "a works.\n"
    client = app.connect("a", env={"HOME": str(user_home), "PATH": "/usr/bin:/bin"})
    assert client.whoami()["env"]["NODE"] == "22.1.0"


@needs_bash
def test_a_shell_that_hangs_is_ended_and_the_usual_folders_are_used(user_home, monkeypatch):
    install_node(user_home, "9.0.0")
    newest = install_node(user_home, "22.1.0")
    (user_home / ".local/bin").mkdir(parents=True)
    shell = write(user_home / "stuck", "#!/bin/sh\necho $$ > ~/pid\nexec sleep 300\n")
    monkeypatch.setattr(login_shell, "SHELL_SECONDS", 1)
    assert ask_shell(str(shell))[:2] == [str(user_home / ".local/bin"), str(newest)]
    assert eventually(lambda: is_gone(int((user_home / "pid").read_text())))


@posix
def test_without_a_shell_the_usual_folders_are_used(user_home):
    (user_home / ".volta/bin").mkdir(parents=True)
    assert ask_shell("/gone/sh")[0] == str(user_home / ".volta/bin")


@posix
def test_a_full_path_to_npx_runs_with_the_node_beside_it(app, user_home):
    other, beside = install_node(user_home, "12.0.0"), install_node(user_home, "22.1.0")
    app.add("a", beside / "npx", source="imported")
    client = app.connect("a", env={"HOME": str(user_home), "PATH": f"{other}:/usr/bin:/bin"})
    assert client.whoami()["env"]["NODE"] == "22.1.0"


@posix
@pytest.mark.parametrize(
    ("source", "has_own", "order"),
    [
        ("added", False, ["shell", "client"]),
        ("imported", False, ["client", "shell"]),
        ("added", True, ["own"]),
        ("imported", True, ["own"]),
    ],
)
def test_the_order_of_paths(tmp_path, source, has_own, order):
    own, client, shell = (
        str(write(tmp_path / name / "tide").parent) for name in ("own", "client", "shell")
    )
    env = {"PATH": own} if has_own else {}
    definition = Definition(name="a", command="tide", source=source, env=env)
    launch = plan_launch(definition, Origin({"PATH": client}, "/"), {}, [shell], "")
    assert [Path(folder).name for folder in launch.env["PATH"].split(":")] == order
    assert launch.argv == (str(tmp_path / order[0] / "tide"),)


@posix
def test_a_tilde_is_expanded_where_a_shell_would_and_in_an_option(app, user_home):
    write(user_home / "bin/tide", f'#!/bin/sh\nexec {shlex.join(PUPPET)} "$@"\n')
    app.add("a", "~/bin/tide", "~", "~/a b", "--in=~/c", "a~/b", "~1.2", cwd="~/bin")
    seen = app.connect("a").whoami()
    home = str(user_home)
    assert seen["argv"] == [home, f"{home}/a b", f"--in={home}/c", "a~/b", "~1.2"]
    assert seen["cwd"] == f"{home}/bin"


AWKWARD = ["-y", "tide", "https://a.example/?b=1&c=%20", "^1.0", 'say "hi"', "%PATH%"]


@pytest.mark.parametrize(
    "command", [["npx"], ["npx.cmd"], ["cmd", "/c", "npx"], ["CMD.EXE", "/C", "npx.cmd"]]
)
def test_on_windows_npx_gets_its_arguments_whole(tmp_path, monkeypatch, command):
    for name in ("npx", "npx.cmd", "node.exe", "node_modules/npm/bin/npx-cli.js"):
        write(tmp_path / name)
    definition = Definition(name="a", command=command[0], args=(*command[1:], *AWKWARD))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        launch = plan_launch(definition, Origin({"PATH": str(tmp_path)}, "/"), {}, [], "")
    script = tmp_path / "node_modules/npm/bin/npx-cli.js"
    assert launch.argv == (str(tmp_path / "node.exe"), str(script), *AWKWARD)


def test_on_windows_only_what_can_be_started_is_found(tmp_path, monkeypatch):
    for name in ("a/tide", "a/tide.js", "b/tide.cmd"):
        write(tmp_path / name)
    folders = [str(tmp_path / "a"), f'"{tmp_path / "b"}"']
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        found = commands.find_program("tide", folders, "", {"PATHEXT": ".JS;.EXE;.CMD;"})
    assert found == str(tmp_path / "b" / "tide.cmd")


def test_a_batch_file_whose_own_path_would_be_misread_is_refused():
    with pytest.raises(Refusal, match="misread the path"):
        commands.without_batch_file([r"C:\R&D\tide.cmd"], None)


def test_cmd_stays_around_anything_else():
    assert commands.without_cmd(["cmd", "/c", "dir"]) == ["cmd", "/c", "dir"]


@pytest.mark.parametrize("argument", ["a&b", "50%", "^1", 'a "b"', "a\nb"])
def test_an_argument_that_a_batch_file_would_change_is_refused(argument):
    with pytest.raises(Refusal, match="argument 2"):
        commands.without_batch_file(["tide.cmd", "plain", argument], None)


def test_a_batch_file_takes_what_will_be_quoted():
    argv = ["tide.bat", "this & that"]
    assert commands.without_batch_file(argv, None) == argv
