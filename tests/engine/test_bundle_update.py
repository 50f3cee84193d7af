"""An update of a bundle keeps what its server has written beside its code."""

from pathlib import Path

from tests.support.bundles import manifest, pack
from tray.control.servers import ListServers


def install(app, tmp_path, version, **files):
    app.run("add", "--from", pack(tmp_path / "tides.mcpb", manifest(version=version), files))
    (status,) = (it for it in app.ask(ListServers()).servers if it.definition.bundle)
    return Path(status.definition.bundle)


def test_the_servers_files_move_into_the_update_and_old_code_does_not(app, tmp_path):
    old = install(app, tmp_path, "1", seed="empty", both="1", code="1", dropped="1")
    for name in ("data/memory.json", "seed", "both", ".venv/python"):
        (old / name).parent.mkdir(exist_ok=True)
        (old / name).write_text("the user's")

    new = install(app, tmp_path, "2", seed="empty", both="2", code="2")

    found = {
        it.relative_to(new).as_posix(): it.read_text() for it in new.rglob("*") if it.is_file()
    }
    assert {name: text for name, text in found.items() if len(text) < 20} == {
        "data/memory.json": "the user's",
        "seed": "the user's",
        "both": "2",
        "both.before-update": "the user's",
        "code": "2",
    }
    assert not old.exists()


def test_what_cannot_be_moved_is_kept_and_named(app, tmp_path):
    old = install(app, tmp_path, "1")
    (old / "data").mkdir()
    (old / "data" / "memory.json").write_text("the user's")

    install(app, tmp_path, "2", data="now a file")
    app.run("quit")

    (kept,) = Path(app.home / "data").rglob("memory.json")
    assert str(kept.parents[1]) in app.run("logs", "--all").stdout
