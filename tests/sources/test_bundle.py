import os
import stat
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.bundles import manifest, pack
from tray.engine.launch import Origin, plan_launch
from tray.sources import unpacking
from tray.sources.answers import completed
from tray.sources.bundle import read_bundle
from tray.system.errors import Refusal
from tray.system.home import Home

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


@pytest.fixture
def read(tmp_path):
    def read(content=None, files=None, installed=()):
        return read_bundle(str(pack(tmp_path / "b.mcpb", content, files)), Home(), installed)

    return read


def unpack(draft, report=lambda _: None):
    folder = Path(draft.definition.bundle)
    unpacking.unpack(draft.archive, folder, draft.definition.command, report)
    return folder


def launch(draft, **answers):
    definition, secrets = completed(draft, answers, "/", "/")
    return plan_launch(definition, Origin({}, "/"), secrets, [], "")


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_its_settings_reach_the_server(read, tmp_path, user_home):
    config = {
        "dirs": {"type": "directory", "multiple": True, "default": ["${HOME}/new"]},
        "key": {"type": "string", "sensitive": True},
        "most": {"type": "number", "default": 10, "min": 1, "max": 20},
        "loud": {"type": "boolean", "default": False},
        "unset": {"type": "string"},
    }
    env = {key.upper(): f"${{user_config.{key}}}" for key in config}
    env["HEADER"] = "Bearer ${user_config.key}"
    args = ["--unset", "${user_config.unset}", "${user_config.dirs}", "${user_config.unset}"]
    draft = read(manifest(args, env, user_config=config))
    plain = launch(draft)
    assert plain.argv[3:] == ("--unset", "", f"{user_home}/new")
    assert (plain.env["MOST"], plain.env["LOUD"]) == ("10", "false")
    assert plain.env.keys().isdisjoint({"KEY", "UNSET"})
    dirs = (str(tmp_path), str(user_home))
    chosen = launch(draft, dirs=dirs, key="a$&b")
    assert chosen.argv[5:] == dirs and chosen.env["DIRS"] == os.pathsep.join(dirs)
    assert [it for it in chosen.env.values() if "a$&b" in it] == ["a$&b", "Bearer a$&b"]
    with pytest.raises(Refusal, match="at most 20"):
        launch(draft, most="21")


def test_this_system_s_override_replaces_whole_fields(read):
    content = manifest(env={"A": "1"})
    content["server"]["mcp_config"]["platform_overrides"] = {sys.platform: {"env": {"B": "2"}}}
    assert read(content).definition.env == {"B": "2"}


def test_a_uv_bundle_needs_no_command(read):
    it = read(manifest(server={"type": "uv", "entry_point": "server/main.py"})).definition
    assert it.args == ("run", "--directory", it.bundle, str(Path(it.bundle, "server/main.py")))


@posix
def test_a_signed_bundle_s_program_may_run_and_its_links_hold(read):
    server = {"type": "binary", "mcp_config": {"command": "server/main.py"}}
    draft = read(manifest(server=server), {link("bin/it"): "../server/main.py"})
    with open(draft.archive.path, "ab") as file:
        file.write(b"MCPB_SIG_V1" + bytes(2000) + b"MCPB_SIG_END")
    assert (unpack(draft) / "bin/it").samefile(draft.definition.command)
    assert os.access(draft.definition.command, os.X_OK)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/x", "C:/x", "..\\x", link("out")])
def test_an_entry_that_leaves_the_folder_is_refused(read, name):
    with pytest.raises(Refusal, match="out of its folder"):
        read(files={name: ".."})


@posix
def test_links_cannot_leave_by_way_of_each_other(read):
    draft = read(files={link("a/up"): "..", link("out"): "a/up/..", link("out/x"): "y"})
    with pytest.raises(Refusal, match="out of its folder"):
        unpack(draft)
    assert not os.listdir(Path(draft.definition.bundle).parent)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_BYTES", "larger"), ("MAX_FILES", "more than")])
def test_sizes_past_the_limit_are_refused(read, monkeypatch, limit, cause):
    monkeypatch.setattr(unpacking, limit, 1)
    with pytest.raises(Refusal, match=cause):
        read()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"manifest_version": "9.0"}, "9.0"),
        ({"server": 1}, "server"),
        ({"compatibility": {"platforms": ["beos"]}}, "only for beos"),
    ],
)
def test_a_manifest_that_cannot_be_used_says_why(read, fields, cause):
    with pytest.raises(Refusal, match=cause):
        read(manifest(**fields))


def test_only_the_bundle_that_was_shown_is_unpacked(read):
    draft = read()
    read(manifest(["--other"]))
    with pytest.raises(Refusal, match="has changed"):
        unpack(draft)


def test_unpacking_that_is_stopped_leaves_nothing(read):
    def stop(fraction):
        if fraction > 0.5:
            raise Refusal("Enough.")

    with pytest.raises(Refusal, match="Enough"):
        unpack(draft := read(), stop)
    assert not os.path.exists(draft.definition.bundle)


def test_a_namesake_by_another_author_is_no_update(read):
    unpack(first := read())
    assert read(installed=[first.definition]).replaces
    assert not read(manifest(author={"name": "Other"}), installed=[first.definition]).replaces
