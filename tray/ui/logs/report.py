"""What a user pastes into a bug report. It leaves the machine, so it is masked once more."""

import os
import platform
import re
import shlex
from importlib import metadata

import tray
from tray.catalog.credentials import MASK, in_arguments, values_to_mask
from tray.clients.remote import shown_address
from tray.control.status import ServerStatus
from tray.system.home import Home
from tray.timeline.pages import last_rows, written
from tray.timeline.reader import Timelines
from tray.timeline.writer import Masker

REPORT_LINES = 100
LINE_CHARACTERS = 500
#: A key in an address need not look like one, so all but the scheme and the host is left out.
_ADDRESS = re.compile(r"(https?://)(?:[^\s/?#]*@)?([^\s/?#]*)\S*")


def report(home: Home, status: ServerStatus) -> str:
    definition = status.definition
    words = (definition.command, *definition.args)
    try:
        rows = last_rows(Timelines(home, status.name).pages(), REPORT_LINES)
        recent = [written(row) for row in rows]
    except OSError as error:
        recent = [f"The log cannot be read: {error.strerror}."]
    diagnosis = [status.diagnosis.sentence, *status.diagnosis.evidence] if status.diagnosis else []
    values = {key: it for key, it in definition.values.items() if isinstance(it, str)}
    masker = Masker()
    masker.hide(values_to_mask(definition.env | values, words))
    # As one text, since a private key runs over many lines.
    masker.hide(values_to_mask({}, ["\n".join([*diagnosis, *recent])]))

    def safe(text: str) -> str:
        text = masker.masked(text.encode(errors="replace")).decode(errors="replace")
        text = _ADDRESS.sub(r"\1\2/…", text) if definition.url else text
        return text.replace(os.path.expanduser("~") + os.sep, f"~{os.sep}")

    def quoted(lines: list[str]) -> list[str]:
        """Cut after masking, so that no half of a secret is left."""
        cut = (
            it if len(it) <= LINE_CHARACTERS else f"{it[:LINE_CHARACTERS]}…"
            for it in map(safe, lines)
        )
        return [f"    {line}" for line in cut]

    # Here even one that is too short to be masked in a log is known by its place.
    command = []
    for word, places in zip(words, in_arguments(words), strict=True):
        for place in reversed(places):
            word = f"{word[: place.start]}{MASK}{word[place.end :]}"
        command.append(safe(word))
    facts = {
        "MCP Tray": tray.__version__,
        "System": platform.platform(),
        "Python": f"{platform.python_version()}, MCP SDK {metadata.version('mcp')}",
        "Server": f"{definition.name} ({definition.source})",
        "State": f"{status.summary}; restarts: {status.restarts}",
        "Command": "" if definition.url else shlex.join(command),
        "Address": safe(shown_address(definition)),
        "Headers (values left out)": ", ".join(definition.headers),
        "Folder": safe(definition.cwd),
        "Variables (values left out)": ", ".join([*definition.env, *definition.secrets]),
    }
    lines = [f"- {name}: {value}" for name, value in facts.items() if value]
    lines += ["", "Diagnosis:", "", *quoted(diagnosis or ["None."])]
    lines += ["", "Recent lines:", "", *quoted(recent or ["None."]), ""]
    return "\n".join(lines)
