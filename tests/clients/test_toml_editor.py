import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.clients.syntax import Fault
from tray.clients.toml_editor import TomlDocument

KEYS = ("mcp_servers", "notes")
ENTRY = {"command": 'C:\\año "nuevo"\\python.exe', "args": ["connect", "notes"]}
TOPS = ["", "# Codex\n", "model = 'x'  # mine\n", 'mcp_servers.a.command = "x"\nm = 1\n']
TABLES = [
    '[mcp_servers.b]\ncommand = "y"\n',
    '\n# about c\n[mcp_servers."c d"]\nargs = [\n  "1", # one\n]\n',
    '\n[projects."/srv"]\ntext = """\n[mcp_servers.notes]\n# no comment\n"""\n',
    "\n# [mcp_servers.old]\n",
    "# right below\n",
]


@given(
    st.sampled_from(TOPS),
    st.lists(st.sampled_from(TABLES), unique=True),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_adding_changes_one_table_and_removing_it_restores_the_text(top, tables, newline, ended):
    text = top + "".join(tables)
    text = (text if ended else text.removesuffix("\n")).replace("\n", newline)
    data = tomllib.loads(text)
    servers = data.get("mcp_servers", {})
    added = TomlDocument(text).put(KEYS, ENTRY)
    assert tomllib.loads(added) == data | {"mcp_servers": servers | {"notes": ENTRY}}
    if "\r\n" in text:
        assert added.count("\n") == added.count("\r\n")
    removed = TomlDocument(added).remove(KEYS)
    assert removed.count("#") == text.count("#")
    assert removed == text or not servers


def test_an_inline_list_of_servers_stays_inline():
    text = 'mcp_servers = { a = { command = "x" } }\n'
    added = TomlDocument(text).put(KEYS, ENTRY)
    assert tomllib.loads(added)["mcp_servers"]["notes"] == ENTRY
    assert TomlDocument(added).remove(KEYS) == text


def test_comments_above_a_removed_table_stay():
    above = '[mcp_servers.a]\ncommand = "x"\n\n# [mcp_servers.old]\n# command = "y"\n\n'
    text = above + '[mcp_servers.notes]\ncommand = "z"\n[other]\n'
    assert TomlDocument(text).remove(KEYS) == above + "[other]\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[a]\n[a]\n", 2, "appears twice"),
        ('\na = "C:\\Users"\n', 2, "backslash"),
        ("\na = “x”\n", 2, "curly"),
        ("\na = [1,\n", 2, "cut short"),
        ("\na =\u00a01\n", 2, "invisible character"),
        ("\na = b\n", 2, "not valid TOML"),
        ("a = " + "[" * 5000, 0, "levels deep"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named_with_its_line(text, line, cause):
    with pytest.raises(Fault, match=cause) as caught:
        TomlDocument(text)
    assert caught.value.line == line
