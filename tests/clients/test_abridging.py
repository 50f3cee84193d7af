"""Many edits to a large file cost one reading of it, and give the same bytes."""

import json

import pytest

from tray.clients.config import Config
from tray.clients.locations import Target
from tray.clients.reports import Place

LARGE = {"history": ["año " * 500] * 20}
DATA = {"tips": LARGE, "projects": {"/a": LARGE, "/b": {"mcpServers": {"old": {}}, **LARGE}}}
CHANGES = {"old": None} | {f"new{number}": {"command": "x"} for number in range(20)}


@pytest.mark.parametrize("indent", [None, 2])
def test_it_is_as_if_each_edit_had_been_made_on_the_whole_file(monkeypatch, indent):
    target = Target(
        Place("claude-code", "/b", local=True), "file", ("projects", "/b", "mcpServers")
    )
    content = one_by_one = json.dumps(DATA, indent=indent).encode()
    for name, entry in CHANGES.items():
        one_by_one = Config(target, one_by_one).edited({name: entry})
    config, sizes, parse = Config(target, content), [], Config._parse
    monkeypatch.setattr(
        Config, "_parse", lambda self, text: sizes.append(len(text)) or parse(self, text)
    )
    assert config.edited(CHANGES) == one_by_one
    assert sum(size > len(content) / 2 for size in sizes) == 1
