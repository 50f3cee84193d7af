import sys
from pathlib import Path

import pytest

from tray.catalog.definition import FileAction
from tray.control.settings import RunFileAction
from tray.system.errors import Refusal


def test_a_program_that_dies_half_way_leaves_the_old_file(app, tmp_path):
    code = "import sys; sys.argv[1:] and (print('half'), sys.exit('It broke.'))"
    action = FileAction("dump", "Dump", "save", ("dump",))
    app.add("frail", sys.executable, "-c", code, actions=(action,))
    target = tmp_path / "out" / "dump.json"
    target.parent.mkdir()
    target.write_text("old")
    with pytest.raises(Refusal, match="It broke"):
        app.ask(RunFileAction("frail", "dump", str(target)))
    assert [file.read_text() for file in target.parent.iterdir()] == ["old"]


def test_an_export_replaces_neither_the_notes_nor_a_folder(app, tmp_path):
    store = Path(app.home.data("notes"), "notes.sqlite3")
    for target, why in ((store, "own folder"), (tmp_path, "is not a file")):
        with pytest.raises(Refusal, match=why):
            app.ask(RunFileAction("notes", "export", str(target)))
