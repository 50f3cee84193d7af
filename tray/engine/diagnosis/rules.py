"""The table of diagnoses, which resources/diagnoses.toml holds and describes."""

import functools
import ntpath
from typing import Literal

import msgspec

from resources import FOLDER
from tray.control.status import MendKind

Values = dict[str, str]
Reading = Literal["last-words", "everything", "waiting"]


class Offer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A mend, before its values are filled in."""

    kind: MendKind
    label: str = ""
    value: str = ""


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    sentence: str
    mends: tuple[Offer, ...]
    patterns: tuple[str, ...] = ()
    reads: Reading = "last-words"
    at_start: bool = False
    check: str = ""


class Provider(msgspec.Struct, frozen=True):
    product: str
    page: str
    commands: tuple[str, ...]


class Table(msgspec.Struct, frozen=True):
    node_features: dict[str, int]
    providers: tuple[Provider, ...] = msgspec.field(name="provider")
    rules: tuple[Rule, ...] = msgspec.field(name="rule")


class Finding(msgspec.Struct, frozen=True):
    rule: Rule
    values: Values
    evidence: tuple[str, ...] = ()


@functools.cache
def table() -> Table:
    return msgspec.toml.decode((FOLDER / "diagnoses.toml").read_bytes(), type=Table)


def finding(kind: str, evidence: tuple[str, ...] = (), /, **values: str) -> Finding:
    return Finding(next(rule for rule in table().rules if rule.id == kind), values, evidence)


def program_name(command: str) -> str:
    """`node`, for any system's path to it."""
    return ntpath.basename(command).lower().removesuffix(".exe").removesuffix(".cmd")


def provider_of(command: str) -> Values:
    """The product to install for a command, if we know one."""
    for provider in table().providers:
        if program_name(command) in provider.commands:
            return {"product": provider.product, "page": provider.page}
    return {}
