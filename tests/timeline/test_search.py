import itertools
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.system.home import Home
from tray.timeline import ansi, entries, reader, records
from tray.timeline.entries import Kind
from tray.timeline.levels import Level, level_of
from tray.timeline.pages import Part, last_rows, merged
from tray.timeline.query import Query
from tray.timeline.reader import TimelineReader, Timelines, clients_in

TRACEBACKS = {
    "python": """\
ERROR:app:lookup failed
Traceback (most recent call last):
  File "needle.py", line 3, in main
    table[key]
KeyError: 'a'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "app.py", line 5, in main
app.Missing: no a""",
    "node": """\
TypeError: fetch failed
    at needle (/app/index.js:3:9)
    at async main (/app/index.js:9:1) {
  code: 'ECONNRESET'
}""",
    "java": """\
java.lang.IllegalStateException: no
\tat app.Main.run(Main.java:3)
Caused by: java.io.IOException: needle
\t... 3 more""",
    "go": """\
panic: runtime error: index out of range

goroutine 1 [running]:
main.needle()
\t/app/main.go:8 +0x1d""",
}


def lines(text, kind=Kind.STDERR, client="Cursor", time=1_800_000_000):
    prefix = entries.prefix(time, kind, client)
    return b"".join(prefix + line + b"\n" for line in text.encode().split(b"\n"))


def texts(block):
    return [entry.text for entry in entries.parse(block)]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("2027-01-02 10:00:00,123 - app - ERROR - no", "ERROR"),
        ("WARNING:root:careful", "WARNING"),
        ("[01/02/27 10:00:00] INFO     ERROR is only a word here", "INFO"),
        ("\x1b[33mWARN\x1b[0m slow", "WARNING"),
        ("[debug] db: query", "DEBUG"),
        ("2027-01-02T10:00:00Z [warning  ] slow", "WARNING"),
        ('{"level":50,"msg":"no"}', "ERROR"),
        ('{"msg": "an ERROR", "level": "debug"}', "DEBUG"),
        ('time=1 level=warn msg="slow"', "WARNING"),
        ("E0102 10:00:00.000 1 main.go:3] no", "ERROR"),
        ("npm error code E404", "ERROR"),
        ("npm warn deprecated x", "WARNING"),
        ("error: no such package", "ERROR"),
        ("Error [ERR_MODULE_NOT_FOUND]: no", "ERROR"),
        ("(node:12) [DEP0040] DeprecationWarning: old", "WARNING"),
        ("/app/a.py:3: UserWarning: old", "WARNING"),
        ("thread 'main' panicked at src/main.rs:2:5:", "ERROR"),
        ("finished with no error in errors.py", "INFO"),
        ("Error handling is switched on", "INFO"),
        ("using LOG_LEVEL=DEBUG", "INFO"),
    ],
)
def test_levels_are_recognised(text, level):
    assert level_of(lines(text)) is Level[level]
    for lowest in Level:
        assert bool(Query(level=lowest).select(lines(text))) == (Level[level] >= lowest)


@pytest.mark.parametrize(
    ("call", "level"),
    [
        ("tools/call add: ok", "INFO"),
        ("tools/call add: tool error", "ERROR"),
        ("tools/list: ok", "DEBUG"),
        ("tools/list: error", "ERROR"),
        ("server/discover: error", "DEBUG"),
    ],
)
def test_a_calls_level_follows_its_outcome(call, level):
    assert level_of(lines(f"{call} in 1.0 ms #a-1", Kind.CALL)) is Level[level]


@pytest.mark.parametrize("language", TRACEBACKS)
@pytest.mark.parametrize("query", [Query("NEEDLE"), Query(level=Level.ERROR)])
@pytest.mark.parametrize("block", [1, 150, 10_000])
def test_a_traceback_is_kept_whole(tmp_path, monkeypatch, language, query, block):
    monkeypatch.setattr(reader, "BLOCK_BYTES", block)
    log = lines(f"one\ntwo\n{TRACEBACKS[language]}\nthree\n  more\nfour")
    entries.segment_path(tmp_path, 1).write_bytes(log)
    found = TimelineReader(str(tmp_path), query).read()
    assert "\n".join(entry.text for entry in found) == TRACEBACKS[language]


def test_search_finds_what_is_shown_and_nothing_else():
    log = lines("\x1b[1mBig\x1b[0m Äpfel a.c\nabc\n  indented")
    log += lines("tools/call x: ok in 1.0 ms #fff-7", Kind.CALL)
    for shown in ("big äPFEL", "a.c"):
        assert texts(Query(shown).select(log)) == ["\x1b[1mBig\x1b[0m Äpfel a.c"]
    for hidden in ("1800", "stderr", "cursor", "fff", "[1m"):
        assert not Query(hidden).select(log)


def test_filters_add_up():
    log = lines("a") + lines("b", client="Zed (2)") + lines("c", Kind.STDOUT, "Zed (2)")
    assert texts(Query(client="zed (2)").select(log)) == ["b", "c"]
    assert texts(Query(kinds=(Kind.STDERR,), client="Zed (2)").select(log)) == ["b"]
    assert clients_in(log) == {"Cursor", "Zed (2)"}


PIECES = ["a", "B", " ", "\t", "\n", "}", "\x1b[1m", "Caused by:", "goroutine 1 [", "\r", "é"]


@given(st.lists(st.sampled_from([*PIECES, "Traceback (most recent call last):"])).map("".join))
def test_search_agrees_with_looking_at_each_record(text):
    found = records.split(lines(text))
    assert b"".join(found) == lines(text)
    wanted = [
        it for it in found if any("ab" in t.replace("\x1b[1m", "").lower() for t in texts(it))
    ]
    assert Query("ab").select(lines(text)) == b"".join(wanted)


LEVELLED = [
    *("ab", "", " ", "\t", "é", "\x1b[1m", "ERR ", "WRN ", "[dbg]", "FATAL", "stdError:", "stderr"),
    *("level=50", "level=20", '{"lvl":40}', "npm e ", "W0102 10:", "  at a.js:1", "AnException"),
    *("Traceback (most recent call last):", "ping: cancelled in 1.0 ms #a-1"),
]
LEVELLED_LINES = st.builds(
    lines,
    st.lists(st.sampled_from(LEVELLED), max_size=2).map("".join),
    st.sampled_from([Kind.STDERR, *Kind]),
    st.sampled_from(["Cursor", "ab", ""]),
)


@given(
    st.lists(LEVELLED_LINES, max_size=5).map(b"".join),
    st.sampled_from(["", "ab", "r", "é", "\t", "b\t", "0"]),
    st.sampled_from(Level),
    st.sampled_from(["", "ab"]),
)
def test_filters_on_a_block_agree_with_judging_each_record(log, needle, level, client):
    wanted = [
        it
        for it in records.split(log)
        if any(needle in text.replace("\x1b[1m", "").lower() for text in texts(it))
        and level_of(it) >= level
        and client in ("", entries.parse(it)[0].client)
    ]
    assert Query(needle, level=level, client=client).select(log) == b"".join(wanted)


@given(st.lists(st.lists(st.lists(st.integers(0, 3), min_size=1)), max_size=3), st.integers(0, 9))
def test_servers_are_merged_by_time_and_lose_no_line(servers, last):
    wanted, streams = [], []
    for name, blocks in enumerate(servers):
        time, parts = 1_800_000_000, []
        for steps in blocks:
            times = list(itertools.accumulate(steps, initial=time))[1:]
            time = times[-1]
            wanted += [(it, str(name)) for it in times]
            parts.append(Part(str(name), b"".join(lines("x", time=it) for it in times)))
        streams.append(iter(parts))
    pages = list(merged(streams))
    rows = [row for page in pages for row in page.rows()]
    assert [(row.entry.time, row.server) for row in rows] == sorted(wanted)
    assert list(last_rows(pages, last)) == rows[max(0, len(rows) - last) :]


@given(st.binary())
def test_a_damaged_file_has_a_row_for_each_line(tmp_path_factory, damage):
    home = Home(str(tmp_path_factory.mktemp("home")))
    Path(home.timeline("a")).mkdir(parents=True)
    entries.segment_path(Path(home.timeline("a")), 1).write_bytes(damage + b"\n" + lines("end"))
    (page,) = Timelines(home, None).pages()
    assert len([row.entry.when for row in page.rows()]) == page.count
    assert page.rows()[-1].entry.text == "end"


def test_colours_are_read():
    text = "\x1b[1;31ma\x1b[22;38;5;196mb\x1b[0;48;2;1;2;3mc\x1b[m\x1b]0;title\x07\x1b[2Kd"
    assert ansi.spans(text) == [
        ("a", ansi.Style(1, bold=True)),
        ("b", ansi.Style((255, 0, 0))),
        ("c", ansi.Style(background=(1, 2, 3))),
        ("d", ansi.Style()),
    ]


@given(st.text("\x1b[;:m0123458x]\x07"))
def test_no_terminal_code_is_left_in_any_text(text):
    assert "".join(part for part, _ in ansi.spans(text)) == ansi.plain(text)
    assert "\x1b" not in ansi.plain(text)
