"""Mended definitions. Each remedy returns None where it does not apply."""

import glob
import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from tray.catalog import web
from tray.catalog.definition import Definition
from tray.engine.diagnosis.programs import is_python, on_path, python_of
from tray.engine.diagnosis.rules import Values, program_name, provider_of
from tray.engine.launch import Launch
from tray.sources.command_line import assignments_apart, shell_words
from tray.sources.python_script import PROJECT_DEPTH, PYTHON_IN_ENVIRONMENT, SDK_1

_WITH_SDK_1 = ("--with", SDK_1)
#: A path with more spaces than this has to be quoted.
_WORDS_IN_PATH = 8


def split_command(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    try:
        assigned, words = assignments_apart(shell_words(definition.command))
    except ValueError:  # An open quotation.
        return None
    env = definition.env | assigned
    for count in range(1, min(len(words), _WORDS_IN_PATH) + 1):
        command = " ".join(words[:count])
        is_name = count == 1 and not os.path.dirname(command)
        is_program = is_name or provider_of(command) or on_path(os.path.expanduser(command), launch)
        if is_program and command != definition.command:
            args = (*words[count:], *definition.args)
            return replace(definition, command=command, args=args, env=env)
    return None


def through_runner(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    if "runner" not in values:
        return None
    return replace(definition, command=values["runner"], args=(launch.argv[0], *definition.args))


def with_own_environment(
    definition: Definition, launch: Launch, values: Values
) -> Definition | None:
    """A virtual environment near the script, if it has the missing package."""
    arguments = _python_arguments(definition, launch)
    if arguments is None:
        return None
    paths = (Path(launch.cwd, part) for part in launch.argv if part.endswith(".py"))
    folders = [folder for path in paths for folder in path.parents[:PROJECT_DEPTH]]
    package = glob.escape(values["package"].partition(".")[0])
    for folder in (*folders, Path(launch.cwd)):
        for environment in (folder / ".venv", folder / "venv"):
            python = str(environment / PYTHON_IN_ENVIRONMENT)
            has_package = any(
                glob.glob(f"{libraries}/site-packages/{package}{suffix}", root_dir=environment)
                for libraries in ("lib/*", "Lib")
                for suffix in ("", ".*")
            )
            if has_package and os.path.isfile(python) and python != python_of(launch):
                return replace(definition, command=python, args=arguments)
    return None


def with_sdk_1(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    """uv lays the old SDK over the server's environment, which it leaves as it is."""
    args, program = definition.args, program_name(definition.command)
    if _WITH_SDK_1[1] in args:
        return None
    if program == "uvx" or (program == "uv" and "run" in args):
        at = 0 if program == "uvx" else args.index("run") + 1
        return replace(definition, args=(*args[:at], *_WITH_SDK_1, *args[at:]))
    if (arguments := _python_arguments(definition, launch)) is None:
        return None
    options = ("run", "--no-project", "--python", python_of(launch) or "", *_WITH_SDK_1)
    return replace(definition, command="uv", args=(*options, "python", *arguments))


def with_docker_input(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    args = definition.args
    if program_name(definition.command) != "docker" or "run" not in args:
        return None
    if any(re.fullmatch(r"-[a-z]*i[a-z]*|--interactive(=true)?", part) for part in args):
        return None
    at = args.index("run") + 1
    return replace(definition, args=(*args[:at], "-i", *args[at:]))


def as_one_process(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    return None if definition.shared else replace(definition, shared=True)


def with_newer_address(definition: Definition, launch: Launch, values: Values) -> Definition | None:
    url = web.newer_address(definition.url)
    return None if url == definition.url else replace(definition, url=url)


def _python_arguments(definition: Definition, launch: Launch) -> tuple[str, ...] | None:
    """What another Python would need to run the same server."""
    if definition.source == "bundled" or not python_of(launch):
        return None
    return definition.args if is_python(launch.argv[0]) else (launch.argv[0], *definition.args)


REMEDIES: dict[str, Callable[[Definition, Launch, Values], Definition | None]] = {
    remedy.__name__: remedy
    for remedy in (
        split_command,
        through_runner,
        with_own_environment,
        with_sdk_1,
        with_docker_input,
        as_one_process,
        with_newer_address,
    )
}
