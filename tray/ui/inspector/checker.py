"""Checking a value against a server's schema, in a process of its own.

A thread would not do: a catastrophic `pattern` holds the GIL, and so the window, for ever.
"""

import contextlib
import subprocess
from typing import Any, NamedTuple

import msgspec

from tray.system.program import python_module
from tray.ui.inspector.values import Place

#: The time that one check may take, and what each megabyte adds to it.
CHECK_SECONDS = 2.0
SECONDS_PER_MEGABYTE = 2.0

#: Or Windows gives each child of a windowed program a console.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Problem(NamedTuple):
    place: Place
    sentence: str
    #: Nothing has been entered there yet.
    missing: bool = False

    def __str__(self) -> str:
        where = ".".join(map(str, self.place))
        return f"{where[:100]}: {self.sentence}" if where else self.sentence


class Verdict(NamedTuple):
    problems: tuple[Problem, ...] = ()
    #: Why there is no verdict, as a clause.
    unchecked: str = ""


class Checker:
    """`check` and `close` block, and belong to one thread. Any thread may `interrupt`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def check(self, schema: Any, value: Any) -> Verdict:
        job = msgspec.json.encode([schema, value])
        seconds = CHECK_SECONDS + SECONDS_PER_MEGABYTE * len(job) / 1e6
        try:
            process = self._process = self._process or subprocess.Popen(
                python_module("tray.ui.inspector.verdicts"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=NO_CONSOLE,
            )
            assert process.stdin and process.stdout
            process.stdin.write(b"[%b,%f]\n" % (job, seconds))
            process.stdin.flush()
            problems, unchecked = msgspec.json.decode(process.stdout.readline())
        except (OSError, msgspec.DecodeError) as error:
            self.close()
            if isinstance(error, OSError):
                return Verdict(unchecked=f"the check could not run ({error.strerror})")
            return Verdict(unchecked="the schema takes too long to apply")
        found = (Problem(tuple(place), sentence, missing) for place, sentence, missing in problems)
        return Verdict(tuple(found), unchecked)

    def interrupt(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()
