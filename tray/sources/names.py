"""A name for a server that came without one."""

import ntpath
import re
from collections.abc import Sequence

from tray.clients.foreign import fit_name
from tray.sources.command_line import RUNNERS

_SUBCOMMANDS = {"run", "tool", "exec", "dlx", "x", "/c"}
_TAKES_VALUE = re.compile(
    r"-[epvuw]|--(?:from|with(?:-\w+)?|python|package|directory|project|index(?:-url)?|env(?:-file)?"
    r"|volume|mount|name|network|user|platform|pull|registry|entrypoint|publish|workdir|label"
    r"|add-host|cap-\w+|memory)"
)
_SAYS_NOTHING = re.compile(r"index|main|__main__|server|mcp|app|cli|src|dist|build|bin|lib|\.*")
_TRIMMINGS = re.compile(r"^(?:mcp[-_])?(?:server[-_])?|(?:[-_]mcp)?(?:[-_]server)?$")
_VERSION_OR_SUFFIX = re.compile(r"(?<=.)[@=:\[].*|\.(?:py|[cm]?[jt]sx?|jar|exe|sh|cmd|bat)$")
#: Of a host's name: what many servers share, such as the platforms that they are hosted on.
_COMMON_LABEL = re.compile(
    r"mcp|api|www|server|app|com?|org|net|workers|vercel|netlify|fly|onrender|herokuapp|railway|up"
    r"|run|azurewebsites|\d*|.*[^\w-].*"
)


def name_for_address(url: str) -> str:
    """From the host alone: a path may hold a key."""
    host = re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2].lower()
    labels = [it for it in host.split(".")[:-1] if not _COMMON_LABEL.fullmatch(it)]
    return name_for(labels[-1] if labels else "")


def name_for_command(words: Sequence[str]) -> str:
    for before, word in zip(("", *words), words, strict=False):
        is_option = word.startswith("-") or _TAKES_VALUE.fullmatch(before)
        if not (is_option or word in _SUBCOMMANDS or RUNNERS.fullmatch(ntpath.basename(word))):
            return name_for(word)
    return "server"


def name_for(path: str) -> str:
    """Of a file, a package or an image: the last part that tells it from others."""
    for part in reversed(re.split(r"[/\\]", path)):
        stem = _VERSION_OR_SUFFIX.sub("", part)
        if not _SAYS_NOTHING.fullmatch(short := _TRIMMINGS.sub("", stem)):
            return fit_name(short)
    return "server"
