import asyncio

from tray.engine.journal import Journal, Output
from tray.timeline.reader import TimelineReader


def test_nothing_comes_between_the_writes_of_a_traceback(tmp_path):
    lines = ["Traceback (most recent call last):", '  File "a.py"', "KeyError: 1"]

    async def write():
        journal = Journal(str(tmp_path), lambda: None)
        output = Output(journal, "Cursor")
        for line in lines:
            journal.note("meanwhile")
            output.stderr(f"{line}\r\n".encode())
        journal.flush()

    asyncio.run(write())
    assert [it.text for it in TimelineReader(str(tmp_path)).read()] == ["meanwhile"] * 3 + lines


def test_an_indented_last_line_is_not_held_for_ever(tmp_path):
    async def write():
        flushed = asyncio.Event()
        Output(Journal(str(tmp_path), flushed.set), "").stderr(b"    at main (a.js:1:1)\n")
        await flushed.wait()

    asyncio.run(write())
    assert [it.text for it in TimelineReader(str(tmp_path)).read()] == ["    at main (a.js:1:1)"]
