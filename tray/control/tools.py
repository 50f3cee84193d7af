"""Requests about what each tool may do. `Changed` follows any change; see `ServerStatus.tools`."""

from typing import Literal

import msgspec

from tray.catalog.tool_rules import Mode
from tray.control.calls import Request

__all__ = [
    "AllowOnlyReading",
    "AnswerQuestion",
    "ApproveChanges",
    "HoldChanges",
    "ListTools",
    "Mode",
    "OfferScreen",
    "PauseAll",
    "SetTool",
    "ToolRow",
    "Tools",
]


class ToolRow(msgspec.Struct, frozen=True):
    name: str
    title: str
    description: str
    mode: Mode
    #: What the server says of it.
    is_read_only: bool
    is_destructive: bool
    #: An estimate of what its description and schema cost in a model's context.
    tokens: int
    calls: int
    #: A change that the user has not looked at, as lines led by "+", "-" or a space. Or empty.
    difference: tuple[str, ...] = ()
    is_new: bool = False
    #: Hidden and refused, whatever its mode, until that change is approved.
    is_held: bool = False


class Tools(msgspec.Struct, frozen=True):
    rows: tuple[ToolRow, ...]
    holds_changes: bool


class ListTools(Request[Tools], frozen=True):
    """Those that the server last listed, and any other that has a mode or a change."""

    name: str


class SetTool(Request[None], frozen=True):
    name: str
    tool: str
    mode: Mode


class AllowOnlyReading(Request[None], frozen=True):
    """Allow the tools marked read-only, and switch off the rest."""

    name: str


class HoldChanges(Request[None], frozen=True):
    name: str
    hold: bool


class ApproveChanges(Request[None], frozen=True):
    """The user has seen these tools' changes. A new tool that started as Off stays Off.

    Refused if the server's tools have changed again since `revision`, from `ServerStatus.tools`.
    """

    name: str
    tools: tuple[str, ...]
    revision: int


class OfferScreen(Request[None], frozen=True):
    """This front end shows `Snapshot.questions`, for as long as the link lasts."""


class AnswerQuestion(Request[None], frozen=True):
    number: int
    answer: Literal["once", "always", "deny"]


class PauseAll(Request[None], frozen=True):
    """Refuse every call to every server, until this is sent with False. Processes stay."""

    paused: bool
