import os
import sys

import pytest
from msgspec.structs import replace

from tray.catalog import placeholders
from tray.catalog.definition import Definition, Setting
from tray.catalog.settings import with_checked_values
from tray.system.errors import Refusal

SERVER = Definition(
    name="it",
    settings=(
        Setting("folders", "Folders", type="directory", multiple=True),
        Setting("file", "File", type="file"),
        Setting("size", "Size", type="number"),
        Setting("fast", "Fast", type="boolean"),
        Setting("word", "Word"),
    ),
)


@pytest.fixture
def stored(tmp_path):
    for folder in ("work/src", "home/code", f"work/src{os.pathsep}"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "work" / "a.txt").touch()

    def stored(key, *texts, old=SERVER, folder="work"):
        new = replace(old, values=old.values | {key: texts})
        places = str(tmp_path / folder), str(tmp_path / "home")
        return with_checked_values(new, old, *places).values[key]

    return stored


def test_paths_start_at_the_callers_folder_or_home(stored, tmp_path):
    wanted = [tmp_path / it for it in ("work/src", "home/code", "home", "work")]
    assert stored("folders", "src/", "./src", "~/code", "~", ".") == tuple(map(str, wanted))
    assert stored("file", "a.txt") == str(tmp_path / "work" / "a.txt")


def test_an_empty_value_clears_and_never_means_the_present_folder(stored):
    assert (stored("folders", ""), stored("file", ""), stored("size", "")) == ((), "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows drops `..` before it follows a link")
def test_dots_after_a_link_lead_where_the_system_goes(stored, tmp_path):
    (tmp_path / "work" / "link").symlink_to(tmp_path / "home" / "code")
    assert stored("folders", "link/..") == (str((tmp_path / "home").resolve()),)


def test_values_take_the_declared_type(stored):
    assert (stored("size", " -1.5 "), stored("fast", "Yes")) == ("-1.5", "true")
    assert stored("word", f" a{os.pathsep}b ") == f" a{os.pathsep}b "


@pytest.mark.parametrize(
    ("key", "texts", "why"),
    [
        ("folders", ["src", "gone"], "gone” does not exist"),
        ("folders", ["a.txt"], "is not a folder"),
        ("folders", [f"src{os.pathsep}"], "would take it for two"),
        ("file", ["src"], "is not a file"),
        ("size", ["1,5"], "is not a number"),
        ("size", ["nan"], "is not a number"),
        ("fast", ["perhaps"], "neither true nor false"),
        ("word", ["a", "b"], "takes one value"),
        ("word", ["a\0"], "NUL"),
        ("colour", ["red"], "It has: folders, file, size, fast, word"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(stored, key, texts, why):
    with pytest.raises(Refusal, match=why):
        stored(key, *texts)


def test_a_separator_in_the_callers_own_folder_is_refused_too(stored):
    with pytest.raises(Refusal, match="would take it for two"):
        stored("folders", ".", folder=f"work/src{os.pathsep}")


def test_a_separator_in_a_stored_list_does_not_reach_the_server():
    for value, given in (((f"/a{os.pathsep}/", "/b"), "/b"), (f"/a{os.pathsep}/", "")):
        edited = replace(SERVER, values={"folders": value})
        assert placeholders.setting_values(edited)["setting.folders"] == given


def test_a_folder_that_has_gone_since_blocks_no_other(stored, tmp_path):
    gone = str(tmp_path / "unplugged")
    old = replace(SERVER, values={"folders": (gone,)})
    assert stored("folders", gone, "src", old=old) == (gone, str(tmp_path / "work" / "src"))
