"""All notes as one file, a JSON object from title to body: `export` and `import FILE`."""

import json
import sys
from pathlib import Path
from typing import BinaryIO

from servers.notes.store import NotesError, Store, checked

MAX_EXPORT_BYTES = 1 << 30
# An import holds the lock for which clients' saves wait, and must end well before they give up.
MAX_IMPORT_BYTES = 128 << 20
MAX_IMPORT_NOTES = 250_000
USAGE = "Give no arguments to serve, `export` to print all notes, or `import FILE`."
_FORM = 'A notes file looks like {"A title": "Its text"}.'


def main(store: Store, arguments: list[str]) -> int:
    """Standard error gets one sentence, which MCP Tray shows."""
    try:
        match arguments:
            case ["export"]:
                sentence = export_notes(store, sys.stdout.buffer)
            case ["import", path]:
                sentence = import_notes(store, Path(path))
            case _:
                raise NotesError(USAGE)
    except NotesError as error:
        print(error, file=sys.stderr)
        return 1
    print(sentence, file=sys.stderr)
    return 0


def export_notes(store: Store, output: BinaryIO) -> str:
    notes = store.everything(MAX_EXPORT_BYTES)
    output.write(json.dumps(notes, ensure_ascii=False, indent=2).encode() + b"\n")
    return f"Exported {_count(len(notes))}."


def import_notes(store: Store, path: Path) -> str:
    try:
        notes = parse(_read(path))
    except NotesError as error:
        raise NotesError(f"Nothing was imported from {path.name}. {error}") from error
    new, replaced = store.save_all(notes)
    sentence = (
        f"Imported {_count(len(notes))}: {new:,} new, {replaced:,} replaced, "
        f"{len(notes) - new - replaced:,} unchanged."
    )
    return sentence + (" To get a replaced text back, ask your AI to restore it." * bool(replaced))


def parse(data: bytes) -> dict[str, str]:
    if not data.strip():
        raise NotesError("It is empty.")
    try:
        # As pairs, since a dict would silently drop one of two notes with the same title.
        pairs = json.loads(data, object_pairs_hook=tuple)
    except UnicodeDecodeError as error:
        raise NotesError("It is not Unicode text. Save it as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise NotesError(
            f"It is not JSON at line {error.lineno}, column {error.colno} ({error.msg}). {_FORM} "
            "It can have no comments, no comma after the last note, and nothing around the braces."
        ) from error
    except (ValueError, RecursionError) as error:
        raise NotesError(_FORM) from error
    if not isinstance(pairs, tuple):
        raise NotesError(_FORM)
    if len(pairs) > MAX_IMPORT_NOTES:
        raise NotesError(f"It has more than {MAX_IMPORT_NOTES:,} notes. Split it.")
    notes: dict[str, str] = {}
    for number, (title, body) in enumerate(pairs, 1):
        try:
            if not isinstance(body, str):
                raise NotesError(f"Its body is not text in quotes. {_FORM}")
            if notes.setdefault(checked(title, body), body) != body:
                raise NotesError("An earlier note has the same title. Rename one of them.")
        except NotesError as error:
            shown = json.dumps(title[:60], ensure_ascii=not title.isprintable())
            raise NotesError(f"Note {number:,}, {shown}: {error}") from error
    return notes


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise NotesError("There is no such file.")
        if path.stat().st_size > MAX_IMPORT_BYTES:
            raise NotesError(f"It is larger than {MAX_IMPORT_BYTES >> 20} MiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise NotesError(f"It cannot be read: {error.strerror}.") from error


def _count(notes: int) -> str:
    return "1 note" if notes == 1 else f"{notes:,} notes"
