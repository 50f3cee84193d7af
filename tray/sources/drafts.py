"""What every way of adding a server gives: plain data, for the user to review."""

from typing import Literal

import msgspec

from tray.catalog.definition import Definition, SettingValue

Answers = dict[str, SettingValue]


class Field(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something to fill in. Its answer is text ("true", "8080"), or a tuple if `multiple`."""

    key: str
    title: str
    description: str = ""
    type: Literal["string", "number", "boolean", "directory", "file"] = "string"
    multiple: bool = False
    #: It needs an answer, unless it has a `default` or `is_kept`.
    required: bool = False
    #: The secret that the answer becomes. Empty: the answer is the setting `key`.
    variable: str = ""
    #: The version that is installed has this secret, and an empty answer keeps it.
    is_kept: bool = False
    #: Holds if the answers lack this key.
    default: SettingValue = ""
    #: For an empty box to show.
    example: str = ""
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None

    @property
    def secret(self) -> bool:
        return bool(self.variable)


class Runtime(msgspec.Struct, frozen=True):
    """Something to install, such as "Node.js", and the page to get it from."""

    product: str
    page: str


class Archive(msgspec.Struct, frozen=True):
    """A bundle that is still packed."""

    path: str
    #: Of the manifest that the user was shown.
    digest: str


class Draft(msgspec.Struct, frozen=True, omit_defaults=True):
    """A server that could be added.

    A front end may change the definition's `name`, `watch`, `shared` and `keep_running`, or
    anything else in it, before it hands the draft back. `tray.sources.answers` has pure functions
    for the command as the answers change, and for the fields that still need one.
    """

    #: Its name is valid and free, unless `replaces`.
    definition: Definition
    #: As it will run with the defaults, quoted as for a shell, or its address. Secrets are masked.
    command: str = ""
    fields: tuple[Field, ...] = ()
    #: Credentials that came with it, for the keychain, by variable. Never show the values.
    secrets: dict[str, str] = {}
    #: For a local file: what to put in `definition.watch` if the user wants restart on change.
    watchable: tuple[str, ...] = ()
    #: It can be saved all the same.
    missing: Runtime | None = None
    notes: tuple[str, ...] = ()
    #: Why it can be neither tried nor saved, as a sentence. Only its name then means anything.
    obstacle: str = ""
    #: It is another version of the installed bundle of this name, which saving it replaces.
    replaces: bool = False
    archive: Archive | None = None


class Listing(msgspec.Struct, frozen=True):
    """A server to browse. All of its text is a stranger's."""

    #: In the registry: "io.github.someone/weather".
    name: str
    title: str
    description: str
    version: str
    #: An http or https address, or empty.
    website: str
    #: How it comes: "npm", "PyPI", "Docker", "Bundle", "NuGet", "Remote".
    forms: tuple[str, ...]
    is_deprecated: bool
    #: Its server.json.
    entry: str


class Page(msgspec.Struct, frozen=True):
    listings: tuple[Listing, ...] = ()
    #: For the next page. Empty on the last.
    cursor: str = ""
    #: A sentence if the registry could not be reached or understood. Offer to try again.
    trouble: str = ""
