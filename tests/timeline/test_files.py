from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tray.timeline import entries
from tray.timeline.entries import Kind
from tray.timeline.reader import TimelineReader
from tray.timeline.writer import TimelineWriter


def write(writer, text, client=""):
    writer.add(Kind.STDERR, client, text)
    writer.flush()


@given(st.lists(st.lists(st.binary().map(lambda it: it.replace(b"\n", b"")), min_size=1)))
def test_a_follower_gets_each_line_once_whatever_its_bytes(tmp_path_factory, blocks):
    folder = str(tmp_path_factory.mktemp("timeline"))
    writer, reader = TimelineWriter(folder), TimelineReader(folder)
    for lines in blocks:
        write(writer, b"\n".join(lines), client="odd\tname\n")
        assert [(it.client, it.text) for it in reader.read()] == [
            ("odd name", line.decode(errors="replace")) for line in lines
        ]


def test_the_oldest_lines_go_at_the_limit(tmp_path):
    for run in range(3):  # A new writer is a new engine.
        writer = TimelineWriter(str(tmp_path))
        write(writer, b"\n".join(b"%d %0999d" % (run, number) for number in range(10_000)))
    size = sum(path.stat().st_size for path in tmp_path.iterdir())
    assert entries.TIMELINE_BYTES - 2 * entries.SEGMENT_BYTES < size <= entries.TIMELINE_BYTES
    last = TimelineReader(str(tmp_path)).read()[-2500:]
    assert [int(it.text[2:]) for it in last] == list(range(7500, 10_000))


def test_an_entry_cut_short_by_a_crash_spoils_no_other(tmp_path):
    entries.segment_path(Path(tmp_path), 1).write_bytes(b"1700000000000\tstd")
    write(TimelineWriter(str(tmp_path)), b"next")
    assert [it.text for it in TimelineReader(str(tmp_path)).read()] == ["next"]


def test_a_secret_is_masked_as_written_as_json_and_across_the_cut(tmp_path):
    writer = TimelineWriter(str(tmp_path))
    writer.hide(['se"same', "first line\nsecond line"])
    write(writer, b'se"same {"k": "se\\"same"}\nsecond line\n' + b"x" * 65533 + b'se"same')
    texts = [it.text for it in TimelineReader(str(tmp_path)).read()]
    assert texts[:2] == ['•••••• {"k": "••••••"}', "••••••"]
    assert 'se"' not in texts[2]
