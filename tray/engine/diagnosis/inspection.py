"""Why no server ever ran. The system gives one error for several faults, so we look."""

import errno
import os

from tray.engine.diagnosis.facts import Facts
from tray.engine.diagnosis.programs import on_path
from tray.engine.diagnosis.remedies import split_command
from tray.engine.diagnosis.rules import Finding, Values, finding, provider_of
from tray.engine.launch import Launch
from tray.engine.launcher import MissingSecret
from tray.system import commands
from tray.system.errors import Refusal
from tray.system.keychain import KeychainRefusal

_RUNNERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "sh"}


def why_not_started(facts: Facts) -> Finding:
    error, launch = facts.error, facts.launch
    if isinstance(error, MissingSecret):
        return finding("secret-missing", variable=error.name)
    if isinstance(error, Refusal):
        is_keychain = isinstance(error, KeychainRefusal)
        return finding("keychain" if is_keychain else "cannot-prepare", reason=str(error))
    if launch and isinstance(error, OSError) and (found := _inspect(facts, launch, error)):
        return found
    return finding("cannot-start", reason=getattr(error, "strerror", None) or str(error))


def interpreter_fault(launch: Launch) -> Finding | None:
    program = launch.argv[0]
    interpreter = commands.interpreter_of(program)
    line = commands.first_line(program)
    evidence = (line.decode(errors="replace").strip(),)
    if not interpreter:
        return None
    values = {"program": program, "interpreter": interpreter} | _runner(launch, interpreter)
    if not on_path(interpreter, launch):
        provider = {} if "runner" in values else provider_of(interpreter)
        return finding("interpreter-missing", evidence, **values, **provider)
    if line.endswith(os.fsencode(interpreter) + b"\r\n"):
        return finding("windows-line-ends", evidence, **values)
    return None


def _inspect(facts: Facts, launch: Launch, error: OSError) -> Finding | None:
    program = launch.argv[0]
    values = {"program": program, "command": facts.definition.command}
    if not os.path.isdir(launch.cwd):
        return finding("folder-missing", folder=launch.cwd)
    if not os.access(launch.cwd, os.X_OK):
        return finding("folder-closed", folder=launch.cwd)
    if not launch.found:
        if os.path.dirname(program) and os.path.isdir(os.path.join(launch.cwd, program)):
            return finding("command-is-folder", **values)
        if split := split_command(facts.definition, launch, values):
            return finding("line-as-command", program=split.command)
        # A full path that leads nowhere does not show that the product is missing.
        provider = {} if os.path.dirname(program) else provider_of(program)
        return finding("product-missing" if provider else "command-missing", **values, **provider)
    if error.errno == errno.EACCES and not os.access(program, os.X_OK):
        return finding("not-executable", **values)
    if error.errno == errno.ENOEXEC:
        return finding("not-a-program", **values, **_runner(launch))
    return interpreter_fault(launch)


def _runner(launch: Launch, interpreter: str = "") -> Values:
    """An installed program that can run the script."""
    by_suffix = _RUNNERS.get(os.path.splitext(launch.argv[0])[1], "")
    for name in (os.path.basename(interpreter), by_suffix):
        # A shell stumbles over Windows line endings however it is started.
        chokes = name.endswith("sh") and commands.first_line(launch.argv[0]).endswith(b"\r\n")
        if name and not chokes and on_path(name, launch):
            return {"runner": name}
    return {}
