"""The wordings that rules recognise, and those that they must leave alone."""

import re
import string

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tray.catalog.definition import Definition
from tray.engine.diagnosis.checks import Checks
from tray.engine.diagnosis.explain import explain
from tray.engine.diagnosis.facts import Facts
from tray.engine.diagnosis.remedies import REMEDIES
from tray.engine.diagnosis.rules import table
from tray.engine.instance import Exit
from tray.engine.launch import Launch

CRASH = 'Traceback (most recent call last):\n  File "s.py", line 1, in f\n    f()\n'
STACK = "\n    at main (/srv/a.js:1:1)" * 12


def diagnose(output="", args=(), env=None, secrets=(), **seen):
    definition = Definition(name="a", command="tide", args=args, secrets=secrets)
    launch = Launch(("tide", *args), env or {}, "/", found=True)
    if not seen.keys() & {"exit", "silent_seconds", "refused"}:
        seen["exit"] = Exit(1)
    lines = tuple(output.splitlines())
    return explain(Facts(definition=definition, launch=launch, lines=lines, **seen))


@pytest.mark.parametrize(
    "output",
    [
        "TIDE_KEY is not set",
        "TIDE_KEY is not set\nCannot start",
        "\x1b[31mError:\x1b[0m the variable \x1b[1mTIDE_KEY\x1b[0m is required",
        "Please set TIDE_KEY and TIDE_TEAM_ID first",
        "Error: no key provided. Put it in `TIDE_KEY`" + STACK,
        "Error: a key is required, by --key, TIDE_KEY or TIDE_KEY_FILE\nBad settings",
        "Missing variables:\n  - TIDE_KEY\n  - TIDE_URL",
        "2027-01-01 ERROR tide: TIDE_KEY must be set\n2027-01-01 INFO Goodbye",
        CRASH + "ValueError: TIDE_KEY required. Folder: /srv",
        CRASH + "ValidationError: 1 validation error for Tide\nTIDE_KEY\n  Field required",
        CRASH + "ValidationError: 1 validation error for Settings\ntide_key\n  Field required",
        'ZodError: [\n  {\n    "path": [\n      "TIDE_KEY"\n    ],\n    "message": "Required"',
        "run.sh: line 3: TIDE_KEY: parameter null or not set",
    ],
)
def test_a_missing_variable_is_known_by_any_wording(output):
    mend = diagnose(output).mends[0]
    assert (mend.kind, mend.value) == ("enter-secret", "TIDE_KEY")


def test_a_variable_that_has_a_value_is_not_asked_for():
    output = "Please set TIDE_KEY and TIDE_TEAM_ID"
    assert diagnose(output, env={"TIDE_KEY": "x"}).mends[0].value == "TIDE_TEAM_ID"
    assert diagnose(output, env={"TIDE_KEY": "x", "TIDE_TEAM_ID": "y"}).kind == "unknown"


@pytest.mark.parametrize(
    ("output", "kind", "named"),
    [
        ("npm error 404 Not Found - GET https://r.example/@a%2fb - x", "no-such-package", "“@a/b”"),
        ("npm error 404  The resource '@a/b@*' could not be found", "no-such-package", "“@a/b”"),
        (" ERR_PNPM_FETCH_404  GET https://r.example/tide: Not Found", "no-such-package", "“tide”"),
        ("  Because tide was not found in\n  the package registry", "no-such-package", "“tide”"),
        ("npm error No matching version found for tide@9.0.", "no-such-version", "“tide@9.0”"),
        ("error: Failed to spawn: gone.py\n  cause: No such file", "script-missing", "“gone.py”"),
        ("Error: getaddrinfo EAI_AGAIN r.example", "offline", "“r.example”"),
        ("error: Failed to fetch\n  cause: dns error", "offline", "online"),
        ("Error: listen EADDRINUSE: address already in use :::3000" + STACK, "port-taken", "3000"),
        ("listen tcp :8080: bind: address already in use", "port-taken", "8080"),
        ("Cannot start: port 3456 is already in use.", "port-taken", "3456"),
        (CRASH + "OSError: [Errno 48] Address already in use", "port-taken", "A port"),
        ("failed to connect to the docker API at unix:///x", "docker-stopped", "Docker"),
        ("AttributeError: 'Server' object has no attribute 'list_tools'", "python-sdk-1", "mcp<2"),
        ("ImportError: cannot import name 'McpError' from 'mcp' (x)", "python-sdk-1", "mcp<2"),
        ("Provide the database as a command-line argument", "usage", "arguments"),
        ("Usage: tide\nOptions:\n  --key  required, or TIDE_KEY", "usage", "arguments"),
        (
            "Usage: tide [OPTIONS]\nTry 'tide --help' for help.\n\nError: Memory needs --write.",
            "usage",
            "arguments",
        ),
        ("npm error could not determine executable to run", "no-such-program", "program"),
        ("An executable named `a` is not provided by package `b`.", "no-such-program", "program"),
        (
            "npm error enoent Could not read package.json: Error: ENOENT",
            "outside-project",
            "folder",
        ),
        ("error: No such file or directory (os error 2)", "argument-missing", "“maps”"),
        ("Error: /gone/maps does not exist", "argument-missing", "“maps”"),
        (
            "Warning: cannot access /gone/maps, skipping\nError: none of the folders can be used",
            "argument-missing",
            "“maps”",
        ),
        (
            '  + Exception Group Traceback (most recent call last):\n  |   File "s.py", line 1\n'
            "    | ModuleNotFoundError: No module named 'tide'\n    +-----",
            "python-package-missing",
            "“tide”",
        ),
    ],
)
def test_a_kind_is_recognised_with_its_subject(output, kind, named):
    found = diagnose(output, args=("gone.py", "--directory", "/gone/maps"))
    assert found.kind == kind and named in found.sentence and found.evidence


@pytest.mark.parametrize(
    "output",
    [
        "Warning: TIDE_KEY is not set",
        "TIDE_KEY is not set, continuing without it",
        "TIDE_KEY is not set\nCould not open the database",
        "TIDE_KEY is not set\nfatal: the database is damaged",
        "TIDE_KEY is not set\n" + CRASH + "ZeroDivisionError: division by zero",
        "Error: getaddrinfo ENOTFOUND stats.example\nTypeError: x is null" + STACK,
        CRASH + "ModuleNotFoundError: No module named 'fast'\nFalling back to the slow way",
        CRASH + "ModuleNotFoundError: No module named 'fast'\n" + CRASH + "ValueError: 3",
        CRASH.replace("f()", "check('TIDE_KEY is required')") + "TypeError: 3",
        CRASH + "KeyError: 'NAME'",
        "Error: the column USER_NAME is missing",
        "Error [ERR_MISSING_TOKEN]: bad syntax",
        "npm warn EBADENGINE   required: { node: '>=99' },\nError: the database is damaged",
        "Warning: cannot access /gone/maps, skipping\nError: the database is damaged",
        "Listening on http://localhost:3000\nError: the database is damaged",
        "SyntaxError: Unexpected token '}'",
        "error: No such file or directory (os error 2)",
        "Error: the database is damaged\n  in /me/.npm/_npx/0123456789abcdef/node_modules/a.js",
    ],
)
def test_harmless_and_stale_lines_explain_nothing(output):
    found = diagnose(output, args=("/gone/maps",))
    assert (found.kind, found.sentence) == ("unknown", "It exited with code 1 before it answered.")
    assert found.evidence[-1] == output.replace(STACK, "").splitlines()[-1]


@pytest.mark.parametrize("cache", ["/home/Ana Li/.npm/_npx/", "C:\\Users\\Ana Li\\npm\\_npx\\"])
@pytest.mark.parametrize(
    "output",
    [
        "Error: Cannot find module 'ajv'\nRequire stack:\n- @/node_modules/a/b.js",
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'a/b' imported from @/node_modules/c.js",
        "Error: Cannot find module '@/node_modules/a/b.js' imported from @/node_modules/c.js",
        "Error [ERR_UNSUPPORTED_DIR_IMPORT]: Directory import '@/node_modules/zod/v3' is not",
        "npm error ENOTEMPTY: not empty, rename '@/node_modules/a' -> '@/node_modules/.a'",
        "npm error enoent Could not read package.json: Error: ENOENT, open '@/package.json'",
    ],
)
def test_a_download_that_was_cut_short_is_named_by_its_folder(output, cache):
    folder = cache + "0123456789abcdef"
    found = diagnose(output.replace("@", folder))
    assert found.kind == "download-incomplete" and f"“{folder}”" in found.sentence


def test_of_a_python_traceback_only_the_last_frame_is_shown():
    last = ('  File "db.py", line 9, in f', "    connect()", "OSError: damaged")
    assert diagnose(CRASH + "\n".join(last)).evidence == last


def test_silence_is_explained_by_an_argument_for_the_web():
    found = diagnose(args=("--transport", "http"), silent_seconds=20)
    assert found.kind == "told-to-listen" and "“--transport http”" in found.sentence


def test_a_killed_server_is_not_explained_by_its_last_line():
    assert diagnose("TIDE_KEY is not set", exit=Exit(-9)).kind == "unknown"


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("", "silent"),
        ("Downloading from https://r.example:8443/tide\nTIDE_KEY is not set", "silent"),
        ("OAuth callback listening on http://localhost:3000", "silent"),
        ("Starting on stdio\nServing pictures on http://localhost:3000", "silent"),
        ("Debugger listening on ws://127.0.0.1:9229/a", "silent"),
        ("INFO:   Uvicorn running on http://127.0.0.1:8000 (Press CTRL+C)", "listens-on-url"),
        ("Tide server listening on port 3001", "listens-on-url"),
    ],
)
def test_silence_is_explained_by_no_output_but_a_web_address(output, kind):
    found = diagnose(output, silent_seconds=40)
    assert found.kind == kind and ("40 seconds" in found.sentence) == (kind == "silent")
    assert found.evidence == tuple(output.splitlines())


def test_a_crash_loop_gives_its_cause_and_can_be_tried_again():
    found = diagnose("Ready\n" + CRASH + "ValueError: TIDE_KEY is required", crashes=5)
    assert found.kind == "crash-loop"
    assert "5 times in a row, so MCP Tray has stopped trying: it needs" in found.sentence
    assert [mend.kind for mend in found.mends] == ["enter-secret", "edit", "retry"]


@pytest.mark.parametrize(
    "output",
    [
        "Error: getaddrinfo ENOTFOUND tides.example",
        "Error: TIDE_KEY is required for that tool\nINFO called a\nINFO called b",
        CRASH + "ModuleNotFoundError: No module named 'fast'\ncalled a",
        "TIDE_KEY is not set\nTide server running on stdio",
        "TIDE_KEY is not set",
    ],
)
def test_a_crash_loop_is_not_blamed_on_what_a_healthy_server_said(output):
    found = diagnose(output, crashes=5)
    assert found.sentence.endswith("stopped trying: the last time, it exited with code 1.")
    assert [mend.kind for mend in found.mends] == ["retry"]


def test_a_refusal_is_read_like_last_words():
    assert diagnose(refused="TIDE_KEY is missing").kind == "variable-missing"
    assert diagnose(refused="Go away").evidence == ("Go away",)


@pytest.mark.parametrize("seen", ["output", "refused"])
@pytest.mark.parametrize(
    "given",
    [
        {"env": {"TIDE": "open-sesame"}, "secrets": ("TIDE",)},
        {"env": {"TIDE_TOKEN": "open-sesame"}},
        {"args": ("--api-key", "open-sesame")},
        {"args": ("--password=open-sesame",)},
        {"args": ("--header", "Authorization: Bearer open-sesame")},
    ],
)
def test_a_credential_reaches_neither_sentence_nor_evidence(given, seen):
    text = "x" * 450 + " Error: getaddrinfo ENOTFOUND open-sesame db://me:hunter2@host"
    for output in (text, text[450:], "x" * 492 + "open-sesame"):
        assert not re.search("open-s|hunter2", repr(diagnose(**given, **{seen: output})))


def test_a_refusal_that_cannot_be_masked_is_withheld():
    definition = Definition(name="a", secrets=("TIDE",))
    assert not explain(Facts(definition=definition, refused="Bad key open-sesame")).evidence


def test_the_table_names_only_what_exists():
    for rule in table().rules:
        assert not rule.check or hasattr(Checks, rule.check)
        assert all(it.value in REMEDIES for it in rule.mends if it.kind == "redefine")
        assert all(name.isidentifier() for name in re.findall("{(.*?)}", rule.sentence))


def test_every_repeat_in_a_pattern_is_bounded():
    for pattern in (pattern for rule in table().rules for pattern in rule.patterns):
        bare = re.sub(r"\[[^\]]*\]", "x", re.sub(r"\\.", "x", pattern))
        assert not re.search(r"[*+]|,\}", bare), pattern


PIECES = [CRASH, STACK, "\n", "Error: ", "Cannot find module '", "can't open file '", "'", "\0"]
PIECES += ["': [Errno 2]", "[Errno 30] x: '", "/", "\udcff", "{a}", "A_KEY", " is required", "\x1b"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(string.printable)), st.sampled_from([0, 5]))
def test_any_output_gives_one_line_that_can_be_stored(pieces, crashes):
    found = diagnose("".join(pieces), crashes=crashes)
    assert msgspec.json.encode(found) and len(found.sentence.splitlines()) == 1 and found.mends
