"""A `.mcpb` bundle: its manifest as a draft."""

import contextlib
import json
import os
import posixpath
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs
from msgspec.structs import replace

from tray.catalog.definition import Definition, SettingValue
from tray.clients.foreign import LeftAlone, check_characters, fit_name
from tray.sources.answers import Form, key_for, slot_for
from tray.sources.drafts import Draft, Field
from tray.sources.unpacking import MANIFEST, survey
from tray.system.errors import Refusal
from tray.system.home import Home

SUFFIXES = (".mcpb", ".dxt", ".zip")
VERSIONS = ("0.1", "0.2", "0.3", "0.4")

_VARIABLE = re.compile(r"\$\{([^{}]+)\}")
_SYSTEMS = {"darwin": "macOS", "win32": "Windows", "linux": "Linux"}


class _Choice(msgspec.Struct):
    type: Literal["string", "number", "boolean", "directory", "file"]
    title: str = ""
    description: str = ""
    required: bool = False
    default: str | int | float | bool | list[str] | None = None
    multiple: bool = False
    sensitive: bool = False
    min: float | None = None
    max: float | None = None


class _Override(msgspec.Struct):
    command: str | None = None
    args: list[str] | None = None
    env: dict[str, str] | None = None


class _Config(_Override):
    platform_overrides: dict[str, _Override] = {}


class _Server(msgspec.Struct):
    type: str
    entry_point: str = ""
    mcp_config: _Config = msgspec.field(default_factory=_Config)


class _Author(msgspec.Struct):
    name: str


class _Compatibility(msgspec.Struct):
    platforms: list[str] = []
    runtimes: dict[str, str] = {}


class _Manifest(msgspec.Struct):
    name: str
    version: str
    author: _Author
    server: _Server
    manifest_version: str = ""
    dxt_version: str = ""
    display_name: str = ""
    description: str = ""
    compatibility: _Compatibility = msgspec.field(default_factory=_Compatibility)
    user_config: dict[str, _Choice] = {}


def read_bundle(path: str, home: Home, installed: Iterable[Definition]) -> Draft:
    archive, content, files = survey(path)
    manifest = _manifest(content)
    name = fit_name(manifest.name)
    # A new folder for each version, so that the old one runs until the new one is whole.
    folder = os.path.join(home / "bundles", f"{name}-{os.urandom(6).hex()}")
    draft = _draft(manifest, name, folder, files)
    for old in installed:
        before = _installed(old)
        if before and (before.name, before.author) == (manifest.name, manifest.author):
            draft = _as_update(draft, old, before)
            break
    return replace(draft, archive=archive)


def _manifest(content: bytes) -> _Manifest:
    try:
        manifest = msgspec.json.decode(content.decode("utf-8-sig"), type=_Manifest)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The bundle's {MANIFEST} is not valid: {error}.") from error
    if (version := manifest.manifest_version or manifest.dxt_version) not in VERSIONS:
        raise Refusal(
            f"The bundle's format is “{version}”, and MCP Tray knows {VERSIONS[0]} to "
            f"{VERSIONS[-1]}."
        )
    return manifest


def _installed(definition: Definition) -> _Manifest | None:
    if definition.bundle:
        with contextlib.suppress(OSError, Refusal):
            return _manifest(Path(definition.bundle, MANIFEST).read_bytes())
    return None


def _command(server: _Server) -> tuple[list[str], dict[str, str]]:
    config = server.mcp_config
    override = config.platform_overrides.get(sys.platform, _Override())
    env = (config.env if override.env is None else override.env) or {}
    if command := override.command or config.command:
        return [command, *((config.args if override.args is None else override.args) or [])], env
    if server.type != "uv" or not server.entry_point:
        raise Refusal("The bundle does not say how to start its server.")
    return ["uv", "run", "--directory", "${__dirname}", server.entry_point], env


def _draft(manifest: _Manifest, name: str, folder: str, files: set[str]) -> Draft:
    platforms = manifest.compatibility.platforms
    if platforms and sys.platform not in platforms:
        systems = " and ".join(_SYSTEMS.get(it, it) for it in platforms)
        raise Refusal(f"The bundle is made only for {systems}.")
    variables = {
        "__dirname": folder,
        "HOME": os.path.expanduser("~"),
        "DESKTOP": platformdirs.user_desktop_dir(),
        "DOCUMENTS": platformdirs.user_documents_dir(),
        "DOWNLOADS": platformdirs.user_downloads_dir(),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def expanded(text: str) -> str:
        return _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), text)

    def located(word: str) -> str:
        """Each client starts it in a folder of its own."""
        inside = posixpath.normpath(word)
        is_file = ("/" in word or "." in word) and not files.isdisjoint([inside, f"{inside}.exe"])
        return os.path.normpath(os.path.join(folder, inside)) if is_file else expanded(word)

    form = Form()
    for key, choice in manifest.user_config.items():
        given = choice.default if isinstance(choice.default, list) else [choice.default]
        items = [
            expanded(it) if isinstance(it, str) else json.dumps(it)
            for it in given
            if it is not None
        ]
        field = Field(
            key,
            choice.title or key,
            choice.description,
            choice.type,
            choice.multiple,
            choice.required,
            default=tuple(items) if choice.multiple else "".join(items[:1]),
            minimum=choice.min,
            maximum=choice.max,
        )
        variables[f"user_config.{key}"] = form.ask(field, secret=choice.sensitive)
    words, env = _command(manifest.server)
    try:
        check_characters([*words, *env, *env.values()])
    except LeftAlone as reason:
        raise Refusal(f"The bundle cannot be used. {reason}") from reason
    definition = Definition(
        name=name,
        title=manifest.display_name,
        blurb=manifest.description,
        command=located(words[0]),
        args=tuple(map(located, words[1:])),
        env={variable: expanded(text) for variable, text in env.items()},
        bundle=folder,
    )
    notes = [f"Version {manifest.version}. It says that it is by {manifest.author.name}."]
    notes += (
        f"It asks for {it} {wanted}." for it, wanted in manifest.compatibility.runtimes.items()
    )
    return form.draft(definition, notes)


def _as_update(draft: Draft, old: Definition, before: _Manifest) -> Draft:
    """All that the user has chosen stays: answers, secrets, and variables of their own."""
    secrets = {}
    fields = []
    types = {key_for(key): choice.type for key, choice in before.user_config.items()}
    for field in draft.fields:
        variable = slot_for(field.key)
        value: SettingValue = old.values.get(field.key, "")
        if variable in old.secrets:
            field = replace(field, variable=variable, is_kept=True, default="")
        elif value and field.secret:
            secrets[variable] = "".join(value)
            field = replace(field, is_kept=True, default="")
        elif types.get(field.key) == field.type:  # One that was emptied stays empty.
            items = (value,) if isinstance(value, str) else value
            kept = tuple(filter(None, items)) if field.multiple else "".join(items[:1])
            field = replace(field, default=kept)
        fields.append(field)
    new, shipped = draft.definition, _command(before.server)[1]
    definition = replace(
        old,
        title=new.title,
        blurb=new.blurb,
        command=new.command,
        args=new.args,
        env=new.env | {name: text for name, text in old.env.items() if name not in shipped},
        secrets=tuple(name for name in old.secrets if name not in old.slots),
        slots=(),
        settings=new.settings,
        values={},
        bundle=new.bundle,
    )
    note = (
        f"It replaces version {before.version} of “{old.label}”, and gets its settings and secrets."
    )
    return replace(
        draft,
        definition=definition,
        fields=tuple(fields),
        secrets=secrets,
        notes=(*draft.notes, note),
        replaces=True,
    )
