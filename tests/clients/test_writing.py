import hashlib
import json
import os
import stat
import struct
from pathlib import Path

import pytest

from tray.clients import backups, locks, writing
from tray.clients.backups import Backups, Intent
from tray.clients.json_editor import JsonDocument
from tray.clients.locations import locate
from tray.clients.reports import Place
from tray.clients.writing import Edit, edit_file
from tray.system.errors import Refusal

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def edit(desk, client, change):
    def plan(content):
        return Edit(Intent("register", "notes", (("mcpServers", "notes"),)), change(content), ())

    return edit_file(desk.home, locate(Place(client), desk.surroundings), plan, "")


def copies(desk):
    return [path for path in Path(desk.home / "backups").iterdir() if path.name != "history.json"]


def test_an_edit_starts_over_if_the_file_changes_meanwhile(desk):
    path = desk.file("cursor", b"first")

    def change(content):
        path.write_bytes(b"theirs")
        return content + b" ours"

    edit(desk, "cursor", change)
    assert path.read_bytes() == b"theirs ours"
    assert [copy.read_bytes() for copy in copies(desk)] == [b"theirs"]


def test_a_file_that_never_rests_is_left_to_its_writer(desk):
    path = desk.file("cursor", b"x")

    def change(content):
        path.write_bytes(content + b"x")
        return b"ours"

    assert "keeps changing" in edit(desk, "cursor", change).refused.sentence
    assert set(path.read_text()) == {"x"}
    assert Backups(desk.home).changes() == copies(desk) == []


@pytest.mark.parametrize("damage", [("1.10", "2"), ("]\n", "],\n"), ("{", "")])
def test_a_fault_in_the_editor_never_reaches_the_file(desk, monkeypatch, damage):
    put = JsonDocument.put
    monkeypatch.setattr(JsonDocument, "put", lambda *args: put(*args).replace(*damage))
    path = desk.file("cursor", "clean.json")
    before = path.read_bytes()
    assert "changing something else" in desk.register("cursor").refused.sentence
    assert path.read_bytes() == before


@pytest.mark.parametrize(("client", "owners"), [("claude-code", 0), ("cline", 1)])
def test_the_clients_lock_is_held_during_an_edit(desk, client, owners):
    lock = Path(f"{desk.file(client)}.lock")
    edit(desk, client, lambda _: str(len(list(lock.iterdir()))).encode())
    assert desk.file(client).read_text() == str(owners)
    assert not lock.exists()


def test_a_held_lock_is_respected_and_a_stale_one_is_cleared(desk, monkeypatch):
    path = desk.file("claude-code", b"{}")
    (lock := Path(f"{path}.lock")).mkdir()
    with monkeypatch.context() as impatient:
        impatient.setattr(locks, "WAIT_SECONDS", 0.1)
        assert "locked" in desk.register("claude-code").refused.sentence
    assert (path.read_bytes(), lock.exists()) == (b"{}", True)
    os.utime(lock, (0, 0))
    assert desk.register("claude-code").changed


@posix
def test_a_link_and_a_mode_are_kept_and_the_backup_is_private(desk, user_home):
    real = user_home / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o664)
    link = desk.file("claude-code")
    link.symlink_to(real)
    desk.register("claude-code")
    assert link.is_symlink()
    assert "notes" in json.loads(real.read_bytes())["mcpServers"]
    (copy,) = copies(desk)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (real, copy, copy.parent)]
    assert modes == [0o664, 0o600, 0o700]


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux's access lists")
def test_an_access_list_is_kept(desk):
    path, name = desk.file("claude-code"), "system.posix_acl_access"
    path.write_text("{}")
    # The owner and user 4711 may write, and the file's group may not even read.
    rights = [(1, 6, -1), (2, 6, 4711), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    wanted = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *it) for it in rights)
    try:
        os.setxattr(path, name, wanted)
    except OSError:
        pytest.skip("this file system has no access lists")
    os.utime(path, (1, 1))

    desk.register("claude-code")

    assert os.getxattr(path, name) == wanted
    assert path.stat().st_mtime > 1


def test_a_read_only_file_is_refused(desk):
    path = desk.file("cursor", b"{}")
    path.chmod(0o444)
    assert "read-only" in desk.register("cursor").refused.sentence
    assert path.read_bytes() == b"{}"


@posix
@pytest.mark.parametrize("make", ["mkdir", "mkfifo"])
def test_what_is_not_a_file_is_refused(desk, make):
    getattr(os, make)(desk.file("claude-code"))
    assert "not an ordinary file" in desk.register("claude-code").refused.sentence


def test_a_file_past_the_limit_is_refused(desk):
    os.truncate(desk.file("cursor", b"{}"), writing.MAX_BYTES + 1)
    assert "64 MiB" in desk.register("cursor").refused.sentence


def test_a_backup_records_what_the_change_was(desk):
    path = desk.file("cursor", "bom.json")
    before = path.read_bytes()
    outcome = desk.register("cursor", entry="jottings")
    (change,) = Backups(desk.home).changes()
    assert change.intent == Intent("register", "notes", (("mcpServers", "jottings"),))
    assert (change.target.path, change.mended) == (str(path), outcome.notes)
    assert change.digest == hashlib.sha256(path.read_bytes()).hexdigest()
    assert Backups(desk.home).before(change) == before


@pytest.mark.parametrize(
    ("bound", "value"), [("MAX_CHANGES_PER_FILE", 2), ("MAX_BYTES_PER_FILE", 8)]
)
def test_a_busy_file_drops_only_its_own_oldest_backups(desk, monkeypatch, bound, value):
    monkeypatch.setattr(backups, bound, value)
    desk.file("zed", b"zed")
    desk.file("cursor", b"")
    edit(desk, "zed", lambda _: b"new")
    for _ in range(5):
        edit(desk, "cursor", lambda content: content + b"x")
    assert sorted(copy.read_bytes() for copy in copies(desk)) == [b"xxx", b"xxxx", b"zed"]
    assert len(Backups(desk.home).changes()) == 3


def test_without_a_backup_there_is_no_edit(desk):
    path = desk.file("cursor", b"{}")
    history = Path(desk.home / "backups") / "history.json"
    history.parent.mkdir(parents=True)
    history.write_text(newer := '{"format": 99, "data": {}}')
    with pytest.raises(Refusal, match="newer"):
        desk.register("cursor")
    assert (path.read_bytes(), history.read_text()) == (b"{}", newer)
