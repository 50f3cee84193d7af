import json
import os
import sys
from pathlib import Path

from tests.support.app import PUPPET, eventually
from tests.support.bundles import manifest, pack

ENTRY = {"command": PUPPET[0], "args": PUPPET[1:]}
ASKING = json.dumps({"plain": ENTRY, "maps": ENTRY | {"env": {"MAPS_KEY": "<YOUR_KEY>"}}})


def seen_by(app, name):
    return json.loads(app.run("call", name, "whoami").stdout)


def test_missing_values_are_named_and_nothing_is_added(app):
    assert "--secret MAPS_KEY" in app.run("add", "--from", "-", input=ASKING, status=1).stderr
    wrong = app.run("add", "--from", "-", "--set", "KEY=1", input=ASKING, status=1)
    assert "It has: MAPS_KEY" in wrong.stderr and not os.path.exists(app.home / "servers")


def test_every_server_of_a_snippet_is_added_with_its_secret_apart(app):
    done = app.run("add", "--from", "-", "--set", "MAPS_KEY=hush", input=ASKING)
    assert done.stdout.count(PUPPET[-1]) == 2 and "hush" not in done.stdout + done.stderr
    assert seen_by(app, "maps")["env"]["MAPS_KEY"] == "hush"
    assert "hush" not in Path(app.home / "servers", "maps.json").read_text()


def test_a_script_runs_through_uv_and_its_paths_become_absolute(app, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    (script := tmp_path / "my tides.py").write_text(Path(PUPPET[-1]).read_text())
    options = ("--watch", script.name, "--shared")
    assert str(script) in app.run("add", "--from", script.name, *options, cwd=tmp_path).stdout
    saved = app.status("my-tides").definition
    assert (saved.command, saved.watch, saved.shared) == ("uv", (str(script),), True)
    assert seen_by(app, "my-tides")["pid"]


def test_a_newer_bundle_keeps_the_settings_and_its_clients(app, tmp_path):
    def bundle(version, **changes):
        config = {
            "key": {"type": "string", "sensitive": True, "required": True},
            "port": {"type": "string", "required": True} | changes,
        }
        env = {"KEY": "${user_config.key}", "PORT": "${user_config.port}", "VERSION": version}
        return pack(tmp_path / "b.mcpb", manifest(env=env, user_config=config, version=version))

    def seen():
        return [client.whoami()["env"][name] for name in ("KEY", "PORT", "OWN", "VERSION")]

    app.run("add", "t", "--from", bundle("1"), "--set=key=hush", "--set=port=Leith", "--env=OWN=1")
    client = app.connect("t")
    assert seen() == ["hush", "Leith", "1", "1"]
    assert "Updated t" in app.run("add", "--from", bundle("2")).stdout
    assert seen() == ["hush", "Leith", "1", "2"]
    app.run("add", "--from", bundle("3", sensitive=True))
    assert seen() == ["hush", "Leith", "1", "3"]
    stored = Path(app.home / "servers", "t.json").read_text()
    assert "hush" not in stored and "Leith" not in stored
    assert len(os.listdir(app.home / "bundles")) == 1


def test_a_removed_bundle_stays_only_while_that_can_be_undone(app, tmp_path):
    app.run("add", "t", "--from", pack(tmp_path / "b.mcpb"))
    for command in (["remove", "t"], ["quit"], ["list"], ["quit"]):
        app.run(*command)
    assert os.listdir(app.home / "bundles")
    os.unlink(app.home / "removed.json")
    app.run("list")
    eventually(lambda: not os.listdir(app.home / "bundles"))


def test_wrong_usage(app):
    for arguments in ([], ["a"], ["a", "--set", "k=v", "--", "x"], ["--from", "f", "--", "x"]):
        app.run("add", *arguments, status=2)
    both = app.run("add", "--from", "-", "--secret", "MAPS_KEY", input=ASKING, status=2)
    assert "--secret reads stdin" in both.stderr
