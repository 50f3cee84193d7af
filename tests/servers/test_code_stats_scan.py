import os
import re
import shutil
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from servers.code_stats import contents, sizes, todos
from servers.code_stats.access import Access, StatsError
from servers.code_stats.scan import Scan, Unreadable


def scan(root, path="."):
    return Scan(Access((root,)), path)


def listed(root, path="."):
    walk = scan(root, path)
    return sorted(walk.relative(file) for file, _ in walk.measure(str))


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"", 0),
        (b"\n", 1),
        (b"a\nb", 2),
        (b"a\r\nb\r\n", 2),
        (b"caf\xe9\n", 1),
        ("\u010a\n\u0a0a\n".encode("utf-16"), 2),
        ("\ufeffa\nb".encode("utf-16-be"), 2),
        ("a\nb\n".encode("utf-32"), 2),
        (b"\x7fELF\0\n\n", 0),
        pytest.param(b"a" * (contents.CHUNK - 1) + b"\n", 1, id="one chunk"),
        pytest.param(b"a\n" * contents.CHUNK + b"b", contents.CHUNK + 1, id="several chunks"),
    ],
)
def test_a_line_is_a_newline_or_an_unfinished_last_line(tree, content, lines):
    count = sizes.count_lines(scan(tree({"a.RS": content, "rs": "\n"})), ".", "rs")
    assert (count.files, count.lines) == (1, lines)


@pytest.mark.parametrize("extension", [".", " ", "rs,py", "src/*.rs"])
def test_what_is_not_one_extension_is_refused(tree, extension):
    with pytest.raises(StatsError, match="such as 'rs'"):
        sizes.count_lines(scan(tree({})), ".", extension)


def test_sizes_are_in_the_unit_that_reads_best():
    expected = {1023: "1023 B", 1024: "1.0 KB", 2**20 - 1: "1.0 MB", 5 * 2**19: "2.5 MB"}
    assert {size: sizes.format_size(size) for size in expected} == expected


def test_hidden_and_built_folders_are_skipped_unless_asked_for(tree):
    skipped = [".git/a", "target/a", "src/node_modules/a", "vendor/a"]
    root = tree(dict.fromkeys([*skipped, ".hidden.js", "src/target"], ""))
    assert listed(root) == [".hidden.js", "src/target"]
    assert listed(root, "vendor") == ["a"]


def test_ignore_files_above_apply_within_the_limit_and_the_repository(tree):
    files = dict.fromkeys(["src/a.log", "src/b", "src/c", "other/.git/HEAD", "other/a.log"], "")
    root = tree({".gitignore": "\ufeff*.log\r\n/src/b\r\n", **files})
    assert listed(root, "src") == ["c"]
    assert listed(root, "other") == ["a.log"]
    assert listed(root / "src") == ["a.log", "b", "c"]


SEGMENTS = st.sampled_from(["a", "b", "*", "**", "*.x", "a*", "?", "[ab]", "[!a]", "b.x", "\\#"])
PATTERNS = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/", "#"]),
    st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", " "]),
).map("".join)
IGNORE_FILES = st.lists(PATTERNS, max_size=4).map("\n".join)


@pytest.mark.skipif(not shutil.which("git"), reason="compares with Git")
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(IGNORE_FILES, IGNORE_FILES)
@example("*.x\n!a", "")
@example("*b\nc/", "!ab")
@example("*\n!*/\n!*.x", "")
@example("a/**\n!a/b.x\n[z-a]\nb\\", "")
def test_it_ignores_what_git_ignores(tree, outer, inner):
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    files = {folder + name: "" for folder in folders for name in ("c", "b.x", "ab", "#")}
    root = tree({**files, ".gitignore": outer, "a/.gitignore": inner})
    if not (root / ".git").exists():
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    by_git = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=root)
    assert listed(root) == sorted(by_git.decode().split())


@pytest.mark.skipif(sys.platform != "linux", reason="makes a FIFO and a name that is not text")
def test_only_regular_files_count_whatever_their_names(tree, tmp_path):
    root = tree({os.fsdecode(b"caf\xe9.rs"): "\n", "../outside/secret.rs": "\n"})
    os.mkfifo(root / "pipe.rs")
    os.mkfifo(root / ".gitignore")
    (root / "loop").symlink_to(root)
    (root / "out").symlink_to(tmp_path / "outside")
    (root / "link.rs").symlink_to(tmp_path / "outside/secret.rs")
    assert listed(root) == ["caf?.rs"]


def test_what_cannot_be_read_is_counted_and_the_scan_goes_on(tree):
    root = tree({"a.rs": "\n", "b.rs": "\n", "c.rs": "\n", "d/e.rs": "\n"})
    walk = scan(root)
    found = walk.measure(lambda path: contents.count_lines(walk.pulse, path))
    next(found)
    (root / "b.rs").unlink()
    shutil.rmtree(root / "d")
    assert [walk.relative(path) for path, _ in found] == ["c.rs"]
    assert walk.unreadable.count == 2
    assert [example.split()[0] for example in walk.unreadable.examples] == ["b.rs", "d"]


def test_memory_does_not_grow_with_a_file_even_of_one_line(tree):
    root = tree({"a.js": b"x " * 4_000_000 + b"TODO: end"})
    tracemalloc.start()
    try:
        breakdown, found = sizes.language_breakdown(scan(root)), todos.find_todos(scan(root))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (breakdown.lines, found.text()) == (1, "a.js\n  1: TODO: end")
    assert peak < 1_000_000


WORDS = st.sampled_from([b"TODO", b"BUG", b"DE", b" ", b"\n", b"\r\n", b"S", b"-" * 195])


@given(st.lists(WORDS, max_size=40).map(b"".join), st.integers(1, 300))
def test_todos_do_not_depend_on_where_a_file_is_cut(content, size):
    lines = enumerate(content.decode().split("\n"), 1)
    marked = [(n, re.search(r"\b(TODO|BUG)\b.*", line)) for n, line in lines]
    expected = [todos.Todo(n, match[0][:200].rstrip()) for n, match in marked if match]
    pieces = [content[at : at + size] for at in range(0, len(content), size)]
    assert list(todos.marked_lines(pieces)) == expected


def test_a_long_list_of_todos_says_how_many_are_left(tree):
    found = todos.find_todos(scan(tree(dict.fromkeys("abc", "# FIXME\n" * 150))))
    assert [(file.path, len(file.todos)) for file in found.files] == [("a", 150), ("b", 50)]
    assert "[250 more" in found.text()
    assert found.unreadable == Unreadable()
