"""Edits to many lists of a large file cost one reading of it, and give the same bytes."""

import json

import pytest

from tray.clients.config import Config
from tray.clients.last_good import SMALL_BYTES, LastGood
from tray.clients.locations import Target
from tray.clients.reports import Place

LARGE = {"history": ["año " * 500] * 20}
OLD = {"mcpServers": {"old": {}, "kept": {"a": 1}}}
PROJECTS = {"/a": OLD | LARGE, "/b": LARGE | OLD, "/c": LARGE, "/d": {"mcpServers": {"old": {}}}}
CHANGES = {"old": None} | {f"new{number}": {"command": "x"} for number in range(3)}
LISTS = [
    Target(Place("claude-code", it, local=True), "file", ("projects", it, "mcpServers"))
    for it in ("/a", "/b", "/d")
]


@pytest.mark.parametrize("first", [{}, {"tips": LARGE}])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", [{}, {"separators": ",:"}, {"indent": 2}, {"indent": "\t"}])
def test_it_is_as_if_each_edit_had_been_made_on_the_whole_file(monkeypatch, first, newline, layout):
    text = json.dumps(first | {"projects": PROJECTS}, **layout)
    content = one_by_one = text.replace("\n", newline).encode()
    for target in LISTS:
        for name, entry in CHANGES.items():
            one_by_one = Config(target, one_by_one).edited({name: entry})
    config, sizes, parse = Config(LISTS[0], content), [], Config._parse
    monkeypatch.setattr(
        Config, "_parse", lambda self, text: sizes.append(len(text)) or parse(self, text)
    )
    after, touched = config.with_lists(LISTS, lambda part: part.edited(CHANGES))
    assert after == one_by_one
    assert touched == tuple(keys for target in LISTS for keys in target.keys_of(CHANGES))
    assert sum(size > 1000 for size in sizes) == 1


def test_a_list_that_is_not_there_yet_is_made():
    missing = Target(LISTS[0].place, "file", ("projects", "/c", "mcpServers"))
    config = Config(missing, json.dumps({"projects": PROJECTS}).encode())
    after, _ = config.with_lists([missing, LISTS[0]], lambda part: part.edited({"new": {"a": 2}}))
    projects = json.loads(after)["projects"]
    assert [projects[it]["mcpServers"]["new"] for it in ("/a", "/c")] == [{"a": 2}] * 2


def test_the_last_good_copy_of_a_large_file_keeps_up_with_its_projects_lists(desk):
    data = OLD | {"history": "x" * SMALL_BYTES}
    target = desk.registry.locate(Place("claude-code"))
    for projects in ({}, {"/a": OLD}):
        good = json.dumps(data | {"projects": projects}).encode()
        path = desk.file("claude-code", good)
        LastGood(desk.home, target).review([])
    path.write_bytes(good[:-9])
    assert "cut short" in LastGood(desk.home, target).review([])
    LastGood(desk.home, target).recover()
    assert json.loads(path.read_bytes())["projects"] == {"/a": OLD}


def test_a_project_that_is_there_twice_is_not_passed_over(desk):
    section = f'"/a": {json.dumps(OLD)}'
    desk.file("claude-code", f'{{"projects": {{{section}, {section}}}}}'.encode())
    found = desk.registry.read(desk.registry.lists("claude-code"))
    (fault,) = (it.fault for it in found.values() if it.fault)
    assert "appears twice" in fault.sentence
