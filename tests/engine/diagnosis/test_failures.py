"""Each kind of failure, with real processes, through `doctor` and a client."""

import shlex
import shutil
import socket
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.app import PUPPET, eventually
from tray.catalog.definition import Definition
from tray.catalog.secrets import FORMAT, _Place, _Places
from tray.catalog.stored import StoredFile
from tray.control.servers import AddServer, AllowRunning, EditServer
from tray.engine.diagnosis.explain import explain
from tray.engine.diagnosis.facts import Facts
from tray.system.errors import Refusal

PYTHON = [sys.executable, "-I", "-S"]
SERVE = f"import runpy; runpy.run_path({PUPPET[-1]!r})\n"
NODE = shutil.which("node")
needs_node = pytest.mark.skipif(not NODE, reason="needs Node.js")


def write(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    path.chmod(mode)
    return path


def buttons(diagnosis):
    return [(mend.kind, mend.value) for mend in diagnosis.mends]


@pytest.fixture
def bare(tmp_path):
    """A PATH with nothing on it but Python."""
    write(tmp_path / "bin/python3", f'#!/bin/sh\nexec {shlex.join(PYTHON)} "$@"\n')
    return {"PATH": str(tmp_path / "bin")}


@pytest.mark.parametrize(("command", "product"), [("npx", "Node.js"), ("docker", "Docker")])
def test_a_missing_command_names_what_provides_it(clinic, bare, command, product):
    found = clinic.fail(command, env=bare)
    assert f"“{command}”" in found.sentence and f"install {product} " in found.sentence
    assert found.mends[0].value.startswith("https://")
    assert ("locate", command) in buttons(found)


def test_a_missing_path_with_spaces_is_not_split(clinic, tmp_path):
    assert clinic.fail(tmp_path / "My Tools/server").kind == "command-missing"


def test_a_folder_is_not_a_command(clinic, tmp_path):
    assert clinic.fail(tmp_path).kind == "command-is-folder"


def test_a_whole_command_line_is_split(clinic):
    found = clinic.fail(f"COLOUR=red {shlex.join(PUPPET)} --token “open sesame”")
    assert found.kind == "line-as-command" and "sesame" not in found.sentence
    seen = clinic.mend(found)
    assert (seen["argv"], seen["env"]["COLOUR"]) == (["--token", "open sesame"], "red")


def test_a_command_line_may_begin_with_a_path_with_spaces(clinic, tmp_path):
    program = write(tmp_path / "My Tools/server", f"#!{sys.executable}\n{SERVE}")
    assert clinic.mend(clinic.fail(f"{program} --a b"))["argv"] == ["--a", "b"]


def test_a_missing_folder_is_not_blamed_on_the_command(clinic, tmp_path):
    found = clinic.fail(*PUPPET, cwd=str(tmp_path / "gone"))
    assert f"“{tmp_path / 'gone'}”" in found.sentence and "python" not in found.sentence
    assert found.mends[0].kind == "choose-folder"


@pytest.mark.parametrize("runner", [sys.executable, "sh", pytest.param(NODE, marks=needs_node)])
def test_a_missing_script_names_where_it_was_looked_for(clinic, tmp_path, runner):
    found = clinic.fail(runner, "build/main.x", cwd=str(tmp_path))
    assert f"“main.x” was not found in “{tmp_path / 'build'}”" in found.sentence
    assert buttons(found)[0] == ("locate", "build/main.x")


def test_a_file_can_be_allowed_to_run(clinic, tmp_path):
    found = clinic.fail(write(tmp_path / "server", f"#!{sys.executable}\n{SERVE}", 0o644))
    assert (found.kind, found.mends[0].kind) == ("not-executable", "allow-running")
    clinic.app.ask(AllowRunning(clinic.name))
    assert clinic.client.call("echo", text="well") == "well"


@pytest.mark.parametrize(
    ("first_line", "kind"),
    [
        ("#!/gone/bin/python3\n", "interpreter-missing"),
        ("#!/usr/bin/env python2.1\n", "interpreter-missing"),
        ("#!/usr/bin/env python3\r\n", "windows-line-ends"),
        (f"#!{sys.executable}\r\n", "windows-line-ends"),
        ("", "not-a-program"),
    ],
    ids=["path", "name", "crlf-name", "crlf-path", "none"],
)
def test_a_wrong_first_line_is_worked_around(clinic, tmp_path, bare, first_line, kind):
    found = clinic.fail(write(tmp_path / "server.py", first_line + SERVE), "--a", "b", env=bare)
    assert found.kind == kind
    assert clinic.mend(found)["argv"] == ["--a", "b"]


def test_npx_without_node_offers_node(clinic, tmp_path, bare):
    found = clinic.fail(write(tmp_path / "npx", "#!/usr/bin/env node\n"), env=bare)
    assert "“node”" in found.sentence and found.mends[0].label == "Get Node.js"


@pytest.mark.parametrize(("version", "kind"), [("18.1.0", "node-too-old"), ("22.1.0", "unknown")])
def test_node_is_blamed_only_if_it_is_too_old(clinic, tmp_path, version, kind):
    script = f"""#!/bin/sh
        [ "$1" = --version ] && echo v{version} && exit
        echo "ReferenceError: File is not defined" >&2; exit 1"""
    found = clinic.fail(write(tmp_path / "node", script), "server.js")
    assert found.kind == kind and (version in found.sentence) == (kind != "unknown")


def test_a_missing_python_package_is_found_in_the_environment_beside_the_script(clinic, tmp_path):
    script = write(tmp_path / "src/server.py", "import seaweed\n" + SERVE)
    venv.create(tmp_path / ".venv", symlinks=True)
    found = clinic.fail(sys.executable, script)
    assert "“seaweed”" in found.sentence and sys.executable in found.sentence
    assert found.mends[0].kind == "retry", "that environment lacks it too"

    write(next(tmp_path.glob(".venv/lib/*/site-packages")) / "seaweed.py", "")
    assert clinic.mend(clinic.fail(sys.executable, script))["pid"]


@needs_node
@pytest.mark.parametrize(
    ("name", "code"), [("a.cjs", "require('@sea/weed/x.js')"), ("a.mjs", "import '@sea/weed'")]
)
def test_a_missing_node_package_names_the_folder_to_install_in(clinic, tmp_path, name, code):
    write(tmp_path / "package.json", "{}")
    found = clinic.fail(NODE, write(tmp_path / "dist" / name, code))
    assert "“@sea/weed”" in found.sentence and f"“{tmp_path}”" in found.sentence


def wheel(folder, name, version, files):
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in {
            "ABOUT/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "ABOUT/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "ABOUT/RECORD": "",
            **files,
        }.items():
            archive.writestr(path.replace("ABOUT", about), text)


@pytest.mark.parametrize("way", ["python", "first line", "uv run", "uvx"])
def test_a_server_for_the_old_sdk_is_run_with_it(clinic, tmp_path, way):
    """The real uv, offline, with a stand-in for the old SDK."""
    packages = {"mcp/__init__.py": "", "mcp/server/__init__.py": ""}
    wheel(tmp_path, "mcp", "1.0", packages | {"mcp/server/fastmcp.py": ""})
    wheel(tmp_path, "mcp", "2.0", packages)
    code = f"import mcp.server.fastmcp\n{SERVE}"
    about = "Metadata-Version: 2.1\nName: old\nVersion: 1\nRequires-Dist: mcp\n"
    entry = "[console_scripts]\nold = old:main\n"
    wheel(
        tmp_path,
        "old",
        "1",
        {"old.py": code, "ABOUT/METADATA": about, "ABOUT/entry_points.txt": entry},
    )
    # It must keep the other packages of its own environment, such as psutil.
    script = write(tmp_path / "server.py", f"#!{sys.executable}\nimport psutil\n{code}")
    tools = Path(sys.executable).parent
    command = {
        "python": [sys.executable, script],
        "first line": [script],
        "uv run": [tools / "uv", "run", script],
        "uvx": [tools / "uvx", "old"],
    }[way]
    env = {
        "PATH": "/usr/bin:/bin",
        "UV_OFFLINE": "1",
        "UV_NO_CONFIG": "1",
        "UV_FIND_LINKS": str(tmp_path),
        "UV_PYTHON": sys.executable,
        "UV_CACHE_DIR": str(tmp_path / "cache"),
    }
    found = clinic.fail(*command, env=env, cwd=str(tmp_path))
    assert found.kind == "python-sdk-1"
    assert clinic.mend(found)["pid"]


def test_a_missing_key_is_asked_for(clinic):
    found = clinic.fail(*PYTHON, "-c", f"import os; os.environ['TIDE']\n{SERVE}")
    assert buttons(found)[0] == ("enter-secret", "TIDE") and "KeyError: 'TIDE'" in found.evidence
    definition = replace(clinic.app.status(clinic.name).definition, secrets=("TIDE",))
    clinic.app.ask(EditServer(definition, {"TIDE": "high water"}))
    assert clinic.client.whoami()["env"]["TIDE"] == "high water"


def test_a_secret_without_a_value_is_asked_for(clinic):
    found = clinic.fail(*PUPPET, secrets=("TIDE",))
    assert (found.kind, buttons(found)) == ("secret-missing", [("enter-secret", "TIDE")])


def test_a_locked_keychain_is_named(clinic):
    path = Path(clinic.app.home / "secrets", "locked.json")
    StoredFile(path, _Places, FORMAT).save({"TIDE": _Place(account="in the keychain")})
    definition = Definition(name="locked", command=sys.executable, secrets=("TIDE",))
    clinic.app.ask(AddServer(definition))
    found = eventually(lambda: clinic.app.status("locked").diagnosis)
    assert (found.kind, buttons(found)) == ("keychain", [("retry", "")])


def test_any_other_refusal_speaks_for_itself():
    facts = Facts(definition=Definition(name="a"), error=Refusal("The disk is {full}."))
    assert explain(facts).sentence == "The disk is {full}."


@pytest.mark.parametrize("runner", [sys.executable, pytest.param(NODE, marks=needs_node)])
def test_a_taken_port_is_named(clinic, runner):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        if runner == NODE:
            code = ["-e", f"require('net').createServer().listen({port}, '127.0.0.1')"]
        else:
            code = ["-c", f"import socket; socket.create_server(('127.0.0.1', {port}))"]
        found = clinic.fail(runner, *code)
    assert f"Port {port} " in found.sentence and "second copy" in found.sentence


@pytest.mark.skipif(not shutil.which("docker"), reason="needs the docker client")
def test_a_stopped_docker_is_named(clinic):
    host = f"unix://{clinic.app.home / 'none'}"
    found = clinic.fail("docker", "run", "-i", "none", env={"DOCKER_HOST": host})
    assert found.kind == "docker-stopped"


def test_docker_is_given_its_input(clinic, tmp_path):
    script = f'#!/bin/sh\n[ "$2" = -i ] || exit 0\nexec {shlex.join(PUPPET)}\n'
    assert clinic.mend(clinic.fail(write(tmp_path / "docker", script), "run", "image"))["pid"]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("raise OSError(30, 'Read-only file system', 'notes.db')", "read-only-folder"),
        ("raise OSError(30, 'Read-only file system', '/usr/notes.db')", "read-only-place"),
        ("exit('Error: getaddrinfo ENOTFOUND tides.example')", "offline"),
        ("exit('npm error 404  \\'tide@*\\' is not in this registry.')", "no-such-package"),
        ("exit('dial unix /run/docker.sock: connect: permission denied')", "docker-not-allowed"),
        ("import argparse as a; p = a.ArgumentParser(); p.print_help()", "usage"),
        ("import os; exit(os.system('no-such-helper') >> 8)", "helper-missing"),
        ("pass", "not-a-server"),
        ("exit('The tide is out.')", "unknown"),
    ],
)
def test_what_a_server_says_as_it_ends_is_explained(clinic, tmp_path, code, kind):
    found = clinic.fail(sys.executable, "-I", "-c", code, cwd=str(tmp_path))
    assert found.kind == kind and (found.evidence or code == "pass")


def test_the_engine_starts_without_the_rules():
    code = "import sys, tray.engine.main; print('tray.engine.diagnosis.rules' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"
