"""Confirming what a pattern suggests. A check returns further values, or None to reject it."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from tray.catalog.credentials import names_a_credential
from tray.catalog.definition import Definition
from tray.engine.diagnosis.programs import node_version, on_path, python_of
from tray.engine.diagnosis.rules import Values, provider_of, table
from tray.engine.launch import Launch

_VARIABLE = re.compile(r"(?<![\w/.-])(?!ERR_)[A-Z][A-Z0-9]{0,40}(?:_[A-Z0-9]{1,40}){1,9}(?![\w/])")
_ENVIRONMENT = re.compile(r"\benv(?:ironment)?\b|\bvariables?\b", re.IGNORECASE)
_ADDRESS = re.compile(r"_(?:URL|URI|HOST|ID|DSN)$")
_NO_FOLDER = re.compile(r"\b(?:no|none)\b.{0,40}\b(?:director|folder|path)", re.IGNORECASE)
_BROKEN_JAVASCRIPT = re.compile(r"^SyntaxError|is not a function$|Segmentation fault", re.MULTILINE)


class Checks:
    """A rule's `check` names one of these methods."""

    def __init__(self, definition: Definition, launch: Launch, last_words: str, output: str):
        self._definition = definition
        self._launch = launch
        self._last_words = last_words
        self._output = output
        self._node_version: str | None = None

    def named(self, name: str) -> Callable[[Values], Values | None]:
        check: Callable[[Values], Values | None] = getattr(self, name)
        return check

    def node_is_older(self, values: Values) -> Values | None:
        needed: int | None
        if "feature" in values:
            needed = table().node_features.get(values["feature"], 0)
        else:
            needed = int(values["needed"]) if "needed" in values else None
        if needed == 0:
            return None
        if self._node_version is None:
            self._node_version = node_version(self._launch)
        version = self._node_version
        is_older = version and (needed is None or int(version.partition(".")[0]) < needed)
        return {"version": version} if is_older else None

    def broke_on_older_node(self, values: Values) -> Values | None:
        return self.node_is_older(values) if _BROKEN_JAVASCRIPT.search(self._last_words) else None

    def is_missing_argument(self, values: Values) -> Values | None:
        path = self._absolute(values["path"])
        if os.path.exists(path):
            return None
        # From the end, since a launch may have dropped or added words at the start.
        pairs = zip(reversed(self._definition.args), reversed(self._launch.argv), strict=False)
        for typed, given in pairs:
            if os.path.realpath(self._absolute(given)) == os.path.realpath(path):
                folder, name = os.path.split(path)
                return {"argument": typed, "name": name, "folder": folder}
        return None

    def ended_over_missing_path(self, values: Values) -> Values | None:
        """Many a server only warns of a path, and gives up when it has none left."""
        if values["line"] not in self._last_words and not _NO_FOLDER.search(self._last_words):
            return None
        named = (it for it in self._launch.argv[1:] if os.path.isabs(it) and it in values["line"])
        return next(filter(None, (self.is_missing_argument({"path": it}) for it in named)), None)

    def find_missing_directory(self, values: Values) -> Values | None:
        found = re.search(r"\0--directory[\0=]([^\0]+)", "\0".join(self._launch.argv))
        if not found or os.path.exists(path := self._absolute(found[1])):
            return None
        folder, name = os.path.split(path)
        return {"name": name, "folder": folder}

    def name_interpreter(self, values: Values) -> Values:
        python = python_of(self._launch)
        program = os.path.basename(self._launch.argv[0])
        return {"interpreter": f"“{python}”" if python else f"the Python that “{program}” runs"}

    def find_project(self, values: Values) -> Values:
        importer = Path(self._absolute(values["importer"]))
        projects = (it for it in importer.parents if os.path.isfile(it / "package.json"))
        outside = (it for it in projects if "node_modules" not in it.parts)
        return {"folder": str(next(outside, importer.parent))}

    def unquote_package(self, values: Values) -> Values:
        return {"package": unquote(values["package"])}

    def is_in_working_folder(self, values: Values) -> Values | None:
        folder = self._launch.cwd
        if "denied" in values and os.access(folder, os.W_OK):
            return None
        # The nearest folder that exists is the one that refused.
        parents = Path(self._absolute(values.get("path", "file"))).parents
        refuser = next((it for it in parents if os.path.isdir(it)), folder)
        is_relative = not os.path.isabs(values.get("path", ""))
        fits = is_relative or os.path.realpath(refuser) == os.path.realpath(folder)
        return {"folder": folder} if fits else None

    def find_unset_variable(self, values: Values) -> Values | None:
        if "variable" in values:
            names = [values["variable"]]
        else:
            line = values["line"]
            names = [
                name
                for name in _VARIABLE.findall(line)
                if _ENVIRONMENT.search(line) or _ADDRESS.search(name) or names_a_credential(name)
            ]
        unset = [name for name in names if not self._launch.env.get(name)]
        return {"variable": unset[0]} if unset else None

    def name_variable(self, values: Values) -> Values | None:
        return self.find_unset_variable({"variable": values["field"].upper()})

    def is_not_installed(self, values: Values) -> Values | None:
        return None if on_path(values["program"], self._launch) else provider_of(values["program"])

    def never_mentions_stdio(self, values: Values) -> Values | None:
        return None if "stdio" in self._output.lower() else {}

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._launch.cwd, path))
