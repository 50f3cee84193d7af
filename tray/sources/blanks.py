"""Turning what a README leaves for its reader to replace into fields."""

import ntpath
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from msgspec.structs import replace

from tray.catalog.credentials import names_a_credential
from tray.catalog.definition import Definition
from tray.sources.answers import Form, with_credentials_apart
from tray.sources.drafts import Draft, Field

_MARKED = re.compile(
    r"\$\{(?P<scope>input:|env:)?(?P<variable>[A-Za-z_][\w-]{0,80})(?::-(?P<default>[^}]{0,999}))?\}"
    r"|(?<![^=\s])\$(?P<bare>[A-Z][A-Z0-9_]{2,80})(?=$|[/\\])"
    r"|%(?P<windows>[A-Z][A-Z_]{3,80})%"
    r"|(?<!\?)(?<!\?P)<(?P<angled>[A-Za-z][^<>=\n]{0,80})>"
    r"|\{\{? ?(?P<braced>(?i:your)[\w -]{1,80}|[A-Z][A-Z_]{3,80}) ?\}\}?"
    r"|(?<![\w/.@-])(?P<worded>YOUR_[A-Z_]{1,80})(?![\w-])"
)
_WORDS = re.compile(
    r"[\[{]?(?:(?:[a-z]{2,8}[_-]){0,3}your[ _-][a-z _-]{1,80}|(?:insert|enter|paste|put|replace)"
    r"[ _-](?:[a-z]{1,20}[ _-]){0,6}(?:key|token|secret|password|me|this|value)|[a-z _-]{1,80}"
    r"[ _-]here|change[ _-]?me|placeholder"
    r"|[\w-]{0,12}?(?:x{3,80}|\*{3,80}|\.\.\.|…)[x_-]{0,80})[\]}]?",
    re.IGNORECASE,
)
_PATH = re.compile(
    r"(?:^|[/\\])(?:(?:absolute|full)[_-])?path[/\\_-]to(?:$|[/\\_-])"
    r"|^(?:[a-z]:)?[/\\](?:users|home)[/\\](?:user_?name|your[\w-]{0,20}|<[^<>]{1,40}>)(?:$|[/\\])",
    re.IGNORECASE,
)
_PREFIX = re.compile(r"(?:-[\w-]+|[A-Za-z_]\w*)=|Bearer |")
_FOLDER = re.compile(r"(?:dir|directory|folder|repo|repository|vault|project|root)s?$", re.I)
_SCRIPT = re.compile(r"\.(?:py|[cm]?[jt]s|jar)$")
_HOME = re.compile(r"(?<![^=])(?:\$\{(?:env:)?(?:HOME|userHome)\}|\$HOME|%USERPROFILE%)(?=$|[/\\])")
_INTERPRETERS = re.compile(r"(?:ba|z|da)?sh|pwsh|powershell|node|python[\d.]*")
_ORIGIN = re.compile(r"(?:\w++://(?:\{[^{}]*+\}|[^/?#])*+)?")
_BLANK = r"\$?\{\{?[^{}]*+\}\}?|<[^<>]*+>"
_HOST_PIECE = re.compile(rf"(?P<text>(?:{_BLANK}|[^/.:@])++)")
_PATH_PIECE = re.compile(rf"(?:[\w-]{{1,80}}+=)?(?P<text>(?:{_BLANK}|[^/?&#])++)")
# No real address has a brace, so here any word in braces is a blank.
_BRACED = re.compile(r"(?<![${])\{\{? ?([A-Za-z][\w -]{0,80}?) ?\}\}?")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token) ++)?", re.IGNORECASE)


def drafted(definition: Definition, inputs: Mapping[str, Any], notes: Iterable[str] = ()) -> Draft:
    """`inputs` is what VS Code's file says about each `${input:ID}`."""
    blanks = _Blanks(inputs, has_paths=not definition.url)
    env = {name: blanks.in_variable(name, text) for name, text in definition.env.items()}
    has_code = _INTERPRETERS.fullmatch(ntpath.basename(definition.command))
    args = []
    for before, word in zip(("", *definition.args), definition.args, strict=False):
        is_code = has_code and before.lower() in ("-c", "-lc", "-e", "-command")
        is_forwarded = before in ("--header", "-H") and any(f"${{{it}}}" in word for it in env)
        # There a shell, or the server itself, reads the variables.
        label = before if before.startswith("-") else ""
        args.append(word if is_code or is_forwarded else blanks.in_word(word, label))
    definition = replace(
        definition,
        command=blanks.in_word(definition.command, "program"),
        args=tuple(args),
        env=env,
        cwd=blanks.in_word(definition.cwd, "folder"),
        url=blanks.in_address(definition.url),
        headers={name: blanks.in_header(name, text) for name, text in definition.headers.items()},
    )
    return with_credentials_apart(blanks.form.draft(definition, notes))


class _Blanks:
    def __init__(self, inputs: Mapping[str, Any], *, has_paths: bool) -> None:
        self.form = Form()
        self._inputs = inputs
        self._has_paths = has_paths

    def in_variable(self, name: str, text: str) -> str:
        marked = _MARKED.fullmatch(text)
        if marked or _is_worded(text, name) or (not text and names_a_credential(name)):
            field, secret = self._marked(marked, name) if marked else (Field("", ""), False)
            field = replace(field, key=name, title=name, example=text)
            if not marked:
                field = replace(field, required=bool(text))
            if secret or names_a_credential(name) or names_a_credential(text.strip("<>")):
                return self.form.ask(replace(field, variable=name), secret=True)
            return self.form.ask(field)
        return self._in_text(text, name)

    def in_word(self, word: str, label: str) -> str:
        prefix = _PREFIX.match(word)
        start = prefix.end() if prefix else 0
        label = word[: start - 1] if word[:start].endswith("=") else label
        return word[:start] + self._in_text(word[start:], label.lstrip("-"))

    def in_address(self, url: str) -> str:
        def asked(piece: re.Match[str]) -> str:
            before = piece[0].removesuffix(piece["text"])
            return before + self._in_value(_BRACED.sub(r"<\1>", piece["text"]), before[:-1])

        end = _matched(_ORIGIN, url)
        return _HOST_PIECE.sub(asked, url[:end]) + _PATH_PIECE.sub(asked, url[end:])

    def in_header(self, name: str, text: str) -> str:
        text = text.strip()
        start = _matched(_SCHEME, text)
        scheme, value = text[:start], _BRACED.sub(r"<\1>", text[start:])
        if not value and names_a_credential(name):
            return self.form.ask(Field(name, name), secret=True)
        if re.fullmatch("[A-Z_]+|token", value) and names_a_credential(value):
            value = f"<{value}>"
        return scheme + self._in_value(value, name, secret=bool(scheme))

    def _in_text(self, text: str, label: str) -> str:
        if _PATH.search(text):
            # Docker's `-v FROM:TO` has a second path, which is not the user's.
            path, colon, rest = text.partition(":/") if text[1:2] != ":" else (text, "", "")
            if _PATH.search(path):
                return self._path(path, label) + colon + rest
        framing = "Bearer " if text.startswith("Bearer ") else ""
        home = os.path.expanduser("~")
        value = _HOME.sub(lambda _: home, text.removeprefix(framing))
        return framing + self._in_value(value, label, secret=bool(framing))

    def _in_value(self, text: str, label: str, *, secret: bool = False) -> str:
        secret = secret or names_a_credential(label)
        if _is_worded(text, label):
            key = label if len(label) > 1 else text
            field = Field(key, key, required=True, example=text)
            return self.form.ask(field, secret=secret or names_a_credential(text))

        def asked(found: re.Match[str]) -> str:
            field, is_said = self._marked(found, label)
            return self.form.ask(field, secret=secret or is_said or names_a_credential(field.key))

        return _MARKED.sub(asked, text)

    def _path(self, example: str, label: str) -> str:
        key = label if len(label) > 1 else "path"
        kind = _path_type(label, example)
        about = f"In place of {example}"
        return self.form.ask(Field(key, key, about, kind, required=True, example=example))

    def _marked(self, found: re.Match[str], label: str) -> tuple[Field, bool]:
        """And whether it is said to be a secret."""
        names = ("variable", "bare", "windows", "angled", "braced", "worded")
        name = next(filter(None, found.group(*names)))
        told = self._inputs.get(name, {}) if found["scope"] == "input:" else {}
        default = found["default"] or str(told.get("default") or "")
        field = Field(name, name, str(told.get("description") or ""))
        if _MARKED.search(default):  # As `${workspaceFolder}/db`, which only VS Code could fill in.
            field = replace(field, required=True, example=default)
        else:
            field = replace(field, required=found["default"] is None, default=default)
        if name in ("workspaceFolder", "PWD"):
            field = replace(field, type="directory")
        elif self._has_paths and found.start() == 0 and _PATH.search(name.replace(" ", "-")):
            has_more = found.string.startswith(("/", "\\"), found.end())
            field = replace(field, type="directory" if has_more else _path_type(label, name))
        return field, told.get("password") is True


def _path_type(label: str, example: str) -> Literal["file", "directory", "string"]:
    """The first two get a chooser and must exist, which a file that the server makes would not."""
    if label == "program" or _SCRIPT.search(example):
        return "file"
    return "directory" if _FOLDER.search(label) or _FOLDER.search(example) else "string"


def _matched(pattern: re.Pattern[str], text: str) -> int:
    """How much of the text's start it takes."""
    return found.end() if (found := pattern.match(text)) else 0


def _is_worded(text: str, label: str) -> bool:
    """As `your-api-key` and `sk-…` are, or a value that only repeats its own name."""
    plain = re.sub(r"[\W_]", "", text).lower()
    is_echo = names_a_credential(text) and re.sub(r"[\W_]", "", label).lower().endswith(plain)
    return bool(_WORDS.fullmatch(text)) or is_echo
