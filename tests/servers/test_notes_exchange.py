import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from servers.notes import index
from servers.notes.exchange import export_notes, import_notes, parse
from servers.notes.store import NotesError, Store

NOTES = {"Reunión": 'Día "uno"\n🙂', "Plan": "new"}


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "notes")
    store.save("Plan", "old")
    return store


@pytest.fixture
def file(tmp_path):
    return tmp_path / "notes.json"


def exported(store):
    output = io.BytesIO()
    export_notes(store, output)
    return json.loads(output.getvalue())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_import_keeps_what_it_replaces_and_can_be_repeated(store, file, encoding):
    file.write_text(json.dumps(NOTES, ensure_ascii=False, indent=1), encoding, newline="\r\n")
    assert "1 new, 1 replaced, 0 unchanged" in import_notes(store, file)
    assert "0 new, 0 replaced, 2 unchanged" in import_notes(store, file)
    assert exported(store) == NOTES
    store.restore("Plan")
    assert exported(store)["Plan"] == "old"


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b'{"Plan": "new",\n"B": "b",}', "line 2"),
        (b'{"Plan": "new", "B": null}', 'Note 2, "B": Its body is not text'),
        (b'{"Plan": "new", "B": " "}', "Give the note a body"),
        (b'{"Plan": "new", "Plan ": "newer"}', "same title"),
        (b'{"Plan": "new", "\\ud83d": "b"}', "half of a character"),
        (b'{"Plan": "d\xeda"}', "Save it as UTF-8"),
        (b'[["Plan", "new"]]', "looks like"),
        pytest.param(b"[" * 100_000, "looks like", id="deep"),
        (b"", "It is empty"),
    ],
)
def test_a_bad_file_changes_nothing_and_names_the_cause(store, file, content, why):
    file.write_bytes(content)
    with pytest.raises(NotesError, match=why):
        import_notes(store, file)
    assert exported(store) == {"Plan": "old"}


@pytest.mark.parametrize("limit", ["MAX_IMPORT_BYTES", "MAX_IMPORT_NOTES"])
def test_an_import_that_would_hold_up_saves_too_long_is_refused(store, file, monkeypatch, limit):
    monkeypatch.setattr(f"servers.notes.exchange.{limit}", 1)
    file.write_text(json.dumps(NOTES))
    with pytest.raises(NotesError, match="Split it"):
        import_notes(store, file)
    assert exported(store) == {"Plan": "old"}


def test_a_failure_part_way_changes_nothing(store, file, monkeypatch):
    add = index.add

    def until_the_disk_is_full(db, notes):
        add(db, notes[:-1])
        raise OSError("disk full")

    monkeypatch.setattr(index, "add", until_the_disk_is_full)
    file.write_text(json.dumps(NOTES | {"Last": "straw"}))
    with pytest.raises(NotesError, match="Nothing was changed"):
        import_notes(store, file)
    assert exported(store) == {"Plan": "old"}


@settings(max_examples=100, derandomize=True)
@given(st.dictionaries(st.text("abñ", min_size=1), st.text().filter(str.strip)), st.booleans())
def test_any_body_is_read_back_exactly(notes, escaped):
    assert parse(json.dumps(notes, ensure_ascii=escaped).encode()) == notes
