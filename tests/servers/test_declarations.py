import re
import tomllib
from importlib.resources import files

import msgspec
import pytest

from tray.catalog.definition import Definition


@pytest.mark.parametrize("name", ["add-server", "notes", "code-stats"])
def test_each_server_declares_itself_and_uses_every_setting(name):
    text = (files("servers") / name.replace("-", "_") / "server.toml").read_text("utf-8")
    definition = msgspec.convert(tomllib.loads(text), Definition)
    assert definition.name == name and definition.title and definition.blurb
    used = re.findall(r"\$\{setting\.(\w+)\}", " ".join(definition.env.values()))
    assert used == [setting.key for setting in definition.settings]
