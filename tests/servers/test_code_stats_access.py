import os
from pathlib import Path

import pytest

from servers.code_stats.access import Access, StatsError
from servers.code_stats.manifest import manifests

posix = pytest.mark.skipif(os.name == "nt", reason="makes links and FIFOs")


@pytest.fixture
def root(tree):
    return tree({"in/a.rs": "", "in-law/package.json": "{}"})


@pytest.fixture
def access(root):
    return Access((root / "in",))


@pytest.mark.parametrize("path", ["..", "../in-law", "../missing", "~", "/", "a\0b"])
def test_a_path_outside_is_refused_whether_or_not_it_exists(access, path):
    with pytest.raises(StatsError, match=r"is outside .* open MCP Tray"):
        access.folder(path)


@posix
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("out", "is outside"),
        ("out/..", "is outside"),
        ("loop", "loop of links"),
        ("loop/../out", "loop of links"),
        ("hop", "loop of links"),
        ("grows", "loop of links"),
    ],
)
def test_a_link_does_not_lead_out_or_round(access, root, path, message):
    links = {"out": "../in-law", "loop": "loop", "hop": "loop/../out", "grows": "grows/more"}
    for name, target in links.items():
        (root / "in" / name).symlink_to(target)
    with pytest.raises(StatsError, match=message):
        access.folder(path)


@posix
def test_what_is_no_folder_is_named(access, root):
    os.mkfifo(root / "in/pipe")
    problems = {"a.rs": "is not a", "pipe": "is not a", "x": "does not exist"}
    for path, problem in problems.items():
        with pytest.raises(StatsError, match=f"'{path}' {problem}"):
            access.folder(path)


def test_home_what_holds_it_and_the_drives_root_are_no_projects(user_home, monkeypatch):
    for start in (user_home, user_home.parent, Path(user_home.anchor)):
        monkeypatch.chdir(start)
        assert Access.of({}).roots == ()
        assert Access.of({"CLAUDE_PROJECT_DIR": str(start)}).roots == ()
    with pytest.raises(StatsError, match="none yet"):
        Access.of({}).folder(".")


def test_a_programs_own_folder_is_no_project(root, monkeypatch):
    monkeypatch.chdir(root / "in")
    assert Access.of({}).roots == (root / "in",)
    assert Access.of({"SYSTEMROOT": str(root)}).roots == ()


def test_the_project_comes_first_and_only_full_paths_are_chosen(root, user_home):
    env = {
        "CLAUDE_PROJECT_DIR": str(root / "in"),
        "CODE_STATS_FOLDERS": os.pathsep.join(["", ".", "~/src", str(root / "in-law")]),
    }
    assert Access.of(env).roots == (root / "in", user_home.resolve() / "src", root / "in-law")


@posix
def test_a_manifest_that_links_out_or_is_a_fifo_is_not_read(access, root):
    (root / "in/package.json").symlink_to(root / "in-law/package.json")
    with pytest.raises(StatsError, match="is outside"):
        manifests(access, ".")
    os.mkfifo(root / "in/Cargo.toml")
    with pytest.raises(StatsError, match="not a regular file"):
        manifests(access, ".")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_is_read_as_windows_saves_it(tree, encoding):
    root = tree({"pyproject.toml": 'a = "é"\r\n'.encode(encoding)})
    assert manifests(Access((root,)), ".") == {"pyproject.toml": {"a": "é"}}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has none of"),
        ({"Cargo.toml": b"\0"}, "not text"),
        ({"package.json": "{\n,"}, r"package\.json .* line 2"),
        ({"package.json": '{"a": "é"}'.encode("cp1252")}, r"package\.json .*utf-8"),
    ],
)
def test_a_missing_or_broken_manifest_says_why(tree, files, message):
    with pytest.raises(StatsError, match=message):
        manifests(Access((tree(files),)), ".")
