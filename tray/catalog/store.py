"""The user's servers on disk: a file for each, so that damage to one costs no other."""

import tomllib
from pathlib import Path

import msgspec

import resources
from tray.catalog.definition import FORMAT, Definition
from tray.catalog.stored import DAMAGED_SUFFIX, Damaged, StoredFile, damage_report
from tray.system.errors import Refusal
from tray.system.files import remove
from tray.system.home import Home


def bundled() -> dict[str, Definition]:
    """The servers that come with the app. The command of each is the name of its module."""
    found = {}
    for path in sorted(resources.FOLDER.with_name("servers").glob("*/server.toml")):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        fields |= {"source": "bundled", "command": f"servers.{path.parent.name}"}
        found[fields["name"]] = msgspec.convert(fields, Definition)
    return found


class Store:
    def __init__(self, home: Home) -> None:
        self._folder = Path(home / "servers")
        self._bundled = bundled()
        self._unreadable: dict[str, str] = {}

    def load(self) -> list[Definition]:
        found = dict(self._bundled)
        for path in sorted(self._folder.glob("*.json")):
            try:
                stored = self._file(path.stem).load()
            except Damaged:
                continue  # `problems` finds it under its new name.
            except Refusal as refusal:
                self._unreadable[path.stem] = str(refusal)
                continue
            if stored and stored.source != "bundled":
                found[path.stem] = msgspec.structs.replace(stored, name=path.stem)
            elif stored and path.stem in found:
                found[path.stem] = self.as_shipped(stored)
        return list(found.values())

    def has(self, name: str) -> bool:
        return name in self._bundled or self._file(name).path.exists()

    def as_shipped(self, definition: Definition) -> Definition:
        """A bundled server follows the app's version, except for what the user chose."""
        shipped = self._bundled[definition.name]
        return msgspec.structs.replace(
            shipped,
            enabled=definition.enabled,
            values=definition.values,
            cwd=definition.cwd,
            secrets=definition.secrets,
            env=definition.env | shipped.env,
            shared=definition.shared,
            keep_running=definition.keep_running,
        )

    def save(self, definition: Definition) -> None:
        self._file(definition.name).save(definition)

    def delete(self, name: str) -> None:
        try:
            remove(self._file(name).path)
        except OSError as error:
            raise Refusal(f"“{name}” cannot be removed: {error.strerror}.") from error

    def problems(self) -> dict[str, str]:
        """By server. Damage is reported until its file is deleted or the server is saved again."""
        aside = {
            path.name.partition(".")[0]: path for path in self._folder.glob(f"*{DAMAGED_SUFFIX}")
        }
        return self._unreadable | {
            name: damage_report(path)
            for name, path in aside.items()
            if not self._file(name).path.exists()
        }

    def _file(self, name: str) -> StoredFile[Definition]:
        return StoredFile(self._folder / f"{name}.json", Definition, FORMAT)
