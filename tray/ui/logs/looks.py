"""How one line of the log looks: its mark, its wash, and its text in coloured pieces."""

import functools

import msgspec
from PySide6.QtGui import QColor

from tray.timeline import ansi
from tray.timeline.calls import Call, Outcome
from tray.timeline.entries import Entry, Kind
from tray.timeline.levels import Level, level_of
from tray.timeline.pages import Row, call_in
from tray.ui import theme
from tray.ui.words import call_time

#: Of a longer line the rest is shown when it is selected.
ROW_CHARACTERS = 400
#: What is read to find those, since terminal codes take room too.
_RAW_CHARACTERS = 4 * ROW_CHARACTERS
#: Few pieces keep a screenful quick to paint, though each letter have its own colour.
ROW_PIECES = 24

# The terminal's red, green, yellow, blue, magenta and cyan, readable in light and in dark.
_HUES = {
    1: theme.COLOURS["danger"],
    2: theme.COLOURS["good"],
    3: theme.COLOURS["warning"],
    4: ("#1f5bc4", "#82b1ff"),
    5: ("#9632a8", "#e29bf0"),
    6: ("#0b6f7d", "#5ccfdf"),
}
_ALARMS = {Level.ERROR: ("log-error", "danger"), Level.WARNING: ("warning", "warning")}
_MARKS = {Kind.CALL: "log-call", Kind.EVENT: "info", Kind.STDOUT: "terminal"}
_level_of = functools.lru_cache(maxsize=64)(level_of)


class Piece(msgspec.Struct, frozen=True):
    text: str
    ink: QColor
    bold: bool = False
    background: QColor | None = None


class Look(msgspec.Struct, frozen=True):
    entry: Entry
    pieces: list[Piece]
    #: An icon and its tint. Only a record's first line has one.
    mark: tuple[str, str] | None
    #: The theme's colour behind the line, if any.
    wash: str


def look_of(row: Row) -> Look:
    entry, level = row.entry, _level_of(row.record)
    is_quiet = level is Level.DEBUG or entry.kind is Kind.EVENT
    ink = "muted" if is_quiet else "danger" if entry.kind is Kind.FAULT else "text"
    call = call_in(entry)
    pieces = _of_call(call, level) if call else _of_text(entry, theme.colour(ink))
    mark = _ALARMS.get(level)
    if not mark and entry.kind in _MARKS:
        mark = _MARKS[entry.kind], "accent_text" if call and not is_quiet else "faint"
    wash = {Level.ERROR: "danger_soft", Level.WARNING: "warning_soft"}.get(level, "")
    return Look(entry, pieces, mark if row.is_first else None, wash)


def _of_call(call: Call, level: Level) -> list[Piece]:
    method, name = ansi.plain(call.method), ansi.plain(call.name)
    aside = theme.colour("muted")
    pieces = [Piece(method, aside if name or level is Level.DEBUG else theme.colour("text"))]
    if name:
        pieces.append(Piece(f" {name}", theme.colour("accent_text"), bold=True))
    if call.outcome is not Outcome.OK:
        ink = theme.colour(_ALARMS[level][1]) if level in _ALARMS else aside
        pieces.append(Piece(f"  {call.outcome}", ink, bold=level in _ALARMS))
    return [*pieces, Piece(f"  {call_time(call.milliseconds)}", aside)]


def _of_text(entry: Entry, ink: QColor) -> list[Piece]:
    muted = theme.colour("muted")
    pieces = [Piece("stdout  ", theme.colour("warning"))] if entry.kind is Kind.STDOUT else []
    spans = ansi.spans(entry.text[:_RAW_CHARACTERS].expandtabs(4))
    if len(spans) > ROW_PIECES:
        spans[ROW_PIECES:] = [("".join(text for text, _ in spans[ROW_PIECES:]), ansi.Style())]
    room = ROW_CHARACTERS
    for text, style in spans:
        colour = _readable(style.colour) or (muted if style.dim or style.colour == 8 else ink)
        if background := _readable(style.background):
            background.setAlphaF(0.2)
        if room > 0:
            pieces.append(Piece(text[:room], colour, style.bold, background))
        room -= len(text)
    if room < 0 or len(entry.text) > _RAW_CHARACTERS:
        pieces.append(Piece(" … select the line for the rest", muted))
    return pieces


def _readable(colour: ansi.Colour | None) -> QColor | None:
    """A server picks its colours for a terminal, which may be dark where we are light."""
    if not isinstance(colour, tuple):
        hue = _HUES.get((colour or 0) % 8)
        return QColor(hue[theme.current.dark]) if hue else None
    given = QColor(*colour)
    lightness = max(given.lightness(), 170) if theme.current.dark else min(given.lightness(), 80)
    return QColor.fromHsl(given.hslHue(), given.hslSaturation(), lightness)
