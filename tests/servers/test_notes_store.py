import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from servers.notes import answers
from servers.notes.index import Count, fold
from servers.notes.store import FORMAT, Note, NotesError, Store

PRELUDE = """
import sys
from pathlib import Path
from servers.notes.store import Store
store = Store(Path(sys.argv[1]))
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "notes")


def start(store, code, *args):
    command = [sys.executable, "-I", "-u", "-c", PRELUDE + code, store.path.parent, *args]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def found(store, keyword):
    return [note.title for note in store.search(keyword, 1000)[0]]


def sql(store, statement):
    with closing(sqlite3.connect(store.path)) as db:
        return db.execute(statement).fetchall()


@pytest.mark.parametrize(
    ("keyword", "hit", "miss"),
    [
        ("REUNION", "la reunión", "la unión"),
        ("reunio\u0301n", "REUNIÓN", "reunir"),
        ("strasse", "Hauptstraße", "Strafe"),
        ("lodz", "Łódź", "Lodge"),
        ("É", "cafe", "caff"),
        ("会議", "明日の会議です", "議会"),
        ("하", "하나", "한국"),
        ("%", "5% off", "5 off"),
        ("a_c", "a_c", "abc"),
        ('"hi" AND', 'say "hi" and go', "hi and"),
        ("c++*", "c++*", "c++"),
        ("after", "nul\0after", "nul"),
    ],
)
def test_a_keyword_is_plain_text_of_any_case_or_accent(store, keyword, hit, miss):
    store.save("1", hit)
    store.save("2", miss)
    assert found(store, keyword) == ["1"]


TEXT = st.text('aÁb "%\0議', min_size=1, max_size=5).filter(str.strip)
STEPS = st.tuples(
    st.sampled_from(["save", "delete", "restore"]), st.sampled_from(["ab", "x"]), TEXT
)


@settings(max_examples=30)
@given(st.lists(STEPS, max_size=8), st.lists(TEXT, min_size=3, max_size=6))
def test_any_history_loses_no_body_and_searches_like_a_plain_scan(steps, keywords):
    with tempfile.TemporaryDirectory() as folder:
        store, notes, earlier = Store(Path(folder)), {}, {"ab": [], "x": []}
        for step, title, body in steps:
            if step == "save":
                change = store.save(title, body)
            elif step == "delete" and title in notes:
                change, body = store.delete(title), None
            elif step == "restore" and earlier[title]:
                change, body = store.restore(title), earlier[title][-1]
            else:
                with pytest.raises(NotesError):
                    getattr(store, step)(title)
                continue
            if notes.get(title) != body:
                if title in notes:
                    earlier[title].append(notes.pop(title))
                if body:
                    notes[title] = body
            assert change.total == len(notes)
        assert store.everything(1000) == notes
        for title, bodies in earlier.items():
            assert [store.read(title, n + 1)[0].body for n in range(len(bodies))] == bodies
        for keyword in [*keywords, *(body for _, _, body in steps)]:
            holds = [t for t in notes if any(fold(keyword) in fold(s) for s in (t, notes[t]))]
            assert found(store, keyword) == holds[::-1]


@pytest.mark.parametrize(
    ("title", "body"), [(" ", "b"), ("a\nb", "b"), ("a" * 501, "b"), ("a", "\n")]
)
def test_a_note_needs_a_title_of_one_line_and_a_body(store, title, body):
    with pytest.raises(NotesError, match="Give the note a"):
        store.save(title, body)


def test_titles_that_look_the_same_are_one_note(store):
    store.save("Café", "one")
    assert store.save(" Cafe\u0301 ", "two").total == 1


def test_long_answers_are_cut_and_say_how_much_is_left(store):
    for n in range(12):
        store.save(f"note {n}", "word " * 1000)
    hits = answers.Hits.of(*store.search("word", 10), "word")
    assert (len(hits.notes), hits.left) == (4, 8)
    assert "[8 more" in hits.text() and "read_note with offset 4000" in hits.text()
    titles, total = store.titles(10, 5)
    assert (list(titles), total) == (["note 1", "note 0"], 12)
    with pytest.raises(NotesError, match="Use search_notes"):
        store.everything(50_000)


def test_the_excerpt_of_a_long_note_shows_the_match():
    note = Note("long", "", "ß " * 20_000 + "Aiguillé" + " z" * 20_000)
    assert "Aiguillé" in answers.Hits.of([note], Count(1), "aiguille").text()


def test_processes_that_create_the_store_and_save_at_once_lose_nothing(store):
    code = """
print("ready")
input()
for n in range(25):
    store.save(f"{sys.argv[2]} {n}", "own")
    store.save("shared", f"{sys.argv[2]} {n}")
    store.search("own", 5)
"""
    writers = [start(store, code, name) for name in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    expected = {f"{name} {n}" for name in "abc" for n in range(25)}
    assert set(found(store, "own")) == expected
    assert {store.read("shared", n)[0].body for n in (None, *range(1, 75))} == expected


def test_a_kill_in_the_middle_of_a_save_loses_nothing(store):
    store.save("kept", "the old body")
    size = store.path.stat().st_size
    code = """
from servers.notes import index
def add_and_stall(db, *note, add=index.add):
    db.execute("PRAGMA cache_size = 1")  # So that the unfinished save reaches the file.
    add(db, *note)
    print("saving")
    input()
index.add = add_and_stall
store.save("kept", "new " * 50_000)
"""
    with start(store, code) as writer:
        assert writer.stdout.readline() == "saving\n"
        writer.kill()
    assert store.path.stat().st_size > size
    assert store.everything(100) == {"kept": "the old body"}
    assert (found(store, "old"), found(store, "new")) == (["kept"], [])
    assert store.save("next", "body").total == 2
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]


def test_every_save_reported_before_a_kill_is_there(store):
    reported = set()
    code = "for n in range(10**6): print(store.save(f'{sys.argv[2]}{n}', 'text').title)"
    for saves, name in enumerate("abcd", 2):
        with start(store, code, name) as writer:
            reported.update(writer.stdout.readline().strip() for _ in range(saves))
            writer.kill()
            reported.update(writer.stdout.read().split())
    assert reported <= set(found(store, "text"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"These are not the notes.",
        lambda data: data[:1],
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
        lambda data: data[:60] + bytes(4) + data[64:],
    ],
    ids=["text", "one byte", "cut short", "overwritten", "no version"],
)
def test_a_damaged_store_is_reported_and_left_alone(store, damage):
    store.save("a", "body")
    damaged = damage(store.path.read_bytes())
    store.path.write_bytes(damaged)
    for use in (lambda: store.save("b", "c"), lambda: store.search("body", 1)):
        with pytest.raises(NotesError, match=r"notes\.sqlite3 is damaged"):
            use()
    assert store.path.read_bytes() == damaged


def test_a_newer_store_is_left_alone(store):
    store.save("a", "b")
    sql(store, f"PRAGMA user_version = {FORMAT + 1}")
    before = store.path.read_bytes()
    with pytest.raises(NotesError, match="newer MCP Tray"):
        store.save("c", "d")
    assert store.path.read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_only_the_user_can_read_the_notes(store):
    store.save("a", "b")
    assert [path.stat().st_mode & 0o077 for path in (store.path, store.path.parent)] == [0, 0]


def test_the_store_does_not_import_the_sdk(store):
    with start(store, "print({'mcp', 'pydantic', 'anyio'} & set(sys.modules))") as process:
        assert process.stdout.read() == "set()\n"


def test_a_count_that_was_cut_short_says_so(store, monkeypatch):
    store.save_all({f"n{number}": "budget" for number in range(10)})
    for most, said in ((10, "[8 more"), (4, "[At least 2 more")):
        monkeypatch.setattr("servers.notes.index.MAX_COUNTED", most)
        assert said in answers.Hits.of(*store.search("bud", 2), "bud").text()


def test_imports_that_replace_notes_across_blocks_are_searched_right(store, monkeypatch):
    monkeypatch.setattr("servers.notes.index.BLOCK_BYTES", 30)
    notes = {}
    for step, body in ((1, "old"), (3, "new"), (2, "old new"), (1, "new")):
        batch = {f"n{number}": body for number in range(0, 20, step)}
        store.save_all(batch)
        for title in batch:
            if notes.get(title) != body:
                notes.pop(title, None)
                notes[title] = body
        for word in ("old", "new"):
            assert found(store, word) == [it for it in reversed(notes) if word in notes[it]]
    assert found(store, "1new") == found(store, "newn") == []
