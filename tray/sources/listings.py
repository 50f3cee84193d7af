"""A server.json, from the registry or from our own table, as a listing and as drafts."""

import re
import tomllib
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from resources import FOLDER
from tray.catalog.credentials import names_a_credential
from tray.catalog.definition import Definition, check_definition
from tray.clients.remote import check_once, check_transport
from tray.sources.answers import Form, with_credentials_apart
from tray.sources.drafts import Draft, Field, Listing
from tray.sources.names import name_for
from tray.system.errors import Refusal

#: Best first: by how little else has to be installed, and how well a version is pinned.
_FORMS = {"mcpb": "Bundle", "pypi": "PyPI", "npm": "npm", "oci": "Docker", "nuget": "NuGet"}
_RUNNERS = {"pypi": ("uvx",), "npm": ("npx", "-y"), "oci": ("docker", "run", "-i", "--rm")}
_RUNNERS |= {"nuget": ("dnx", "--yes")}
_TYPES: dict[str, Literal["number", "boolean", "directory"]] = {
    "number": "number",
    "boolean": "boolean",
    "directory": "directory",  # Only our own table has this one.
}
_IDENTIFIER = re.compile(r"[\w@][\w@./:+\[\],-]*")
_EXACT = re.compile(r"v?\d[\w.+!-]*")
_VARIABLE = re.compile(r"\{([^{}]+)\}")
_LISTENS = (
    "It is a program that waits at a web address, and MCP Tray cannot start those. Start it as "
    "its instructions say, and then add its address."
)


class _Input(msgspec.Struct, rename="camel"):
    type: str = ""
    name: str = ""
    value: str = ""
    value_hint: str = ""
    default: str = ""
    description: str = ""
    placeholder: str = ""
    format: str = ""
    choices: list[str] | None = None
    is_required: bool = False
    is_secret: bool = False
    is_repeated: bool = False
    variables: dict[str, "_Input"] | None = None


class _Transport(msgspec.Struct):
    type: str = "stdio"


class Package(msgspec.Struct, rename="camel"):
    registry_type: str
    identifier: str
    transport: _Transport = msgspec.field(default_factory=_Transport)
    version: str = ""
    file_sha256: str = ""
    runtime_arguments: list[_Input] | None = None
    package_arguments: list[_Input] | None = None
    environment_variables: list[_Input] | None = None


class _Remote(msgspec.Struct):
    type: str
    url: str
    headers: list[_Input] | None = None
    variables: dict[str, _Input] | None = None


class _Repository(msgspec.Struct):
    url: str = ""


class _Entry(msgspec.Struct, rename="camel"):
    name: str
    version: str
    description: str = ""
    title: str = ""
    website_url: str = ""
    repository: _Repository | None = None
    packages: list[Package] | None = None
    remotes: list[Any] | None = None


def reference_servers() -> list[Listing]:
    table = tomllib.loads((FOLDER / "reference-servers.toml").read_text(encoding="utf-8"))
    return [listing_of(msgspec.json.encode(entry)) for entry in table["server"]]


def listing_of(content: bytes, *, is_deprecated: bool = False) -> Listing:
    """Raises ValueError if it is no server.json."""
    entry = msgspec.json.decode(content, type=_Entry)
    forms = [_FORMS.get(it.registry_type, it.registry_type) for it in _packages(entry)]
    pages = (entry.website_url, entry.repository.url if entry.repository else "")
    return Listing(
        entry.name,
        entry.title or entry.name.rpartition("/")[2],
        entry.description,
        entry.version,
        next((page for page in pages if page.startswith(("https://", "http://"))), ""),
        tuple(dict.fromkeys([*forms, *(["Remote"] if entry.remotes else [])])),
        is_deprecated,
        content.decode(),
    )


def ways_of(listing: Listing) -> list[Draft | Package]:
    """A bundle stays a package: its settings are known only once it has been downloaded."""
    entry = msgspec.json.decode(listing.entry, type=_Entry)
    named = Definition(name=name_for(entry.name), title=entry.title, blurb=entry.description)
    ways: list[Draft | Package] = []
    obstacles = []
    for package in _packages(entry):
        try:
            if package.transport.type != "stdio":
                raise Refusal(_LISTENS)
            ways.append(package if package.registry_type == "mcpb" else _draft(named, package))
        except Refusal as refusal:
            obstacles.append(str(refusal))
    for remote in entry.remotes or []:  # Last, since a stranger then sees every call.
        try:
            ways.append(_remote_draft(named, remote))
        except Refusal as refusal:
            obstacles.append(str(refusal))
    obstacles.append("Its entry in the registry does not say how to run it.")
    return ways or [Draft(named, obstacle=obstacles[0])]


def _packages(entry: _Entry) -> list[Package]:
    ranks = {kind: rank for rank, kind in enumerate(_FORMS)}
    return sorted(entry.packages or [], key=lambda it: ranks.get(it.registry_type, len(ranks)))


def _draft(named: Definition, package: Package) -> Draft:
    kind, identifier = package.registry_type, package.identifier
    if kind not in _RUNNERS:
        raise Refusal(f"It comes as a “{kind}” package, which MCP Tray cannot run.")
    if not _IDENTIFIER.fullmatch(identifier):
        raise Refusal("Its entry in the registry has no valid package name.")
    form, runner = Form(), _RUNNERS[kind]
    env = {it.name: _variable(form, it) for it in package.environment_variables or []}
    options: list[str] = []
    for it in package.runtime_arguments or []:
        words = _words(form, it, is_runtime=True)
        if kind == "oci" and words[0] in ("-e", "--env") and "=" in words[-1]:
            name, _, env[name] = words[-1].partition("=")  # So that no command line shows it.
        elif " ".join(words) not in (*runner, identifier):
            options += words
    if kind == "oci":
        options += (word for name in env for word in ("-e", name))
    args = [word for it in package.package_arguments or [] for word in _words(form, it)]
    pinned = _pinned(package)
    target = [pinned or identifier]
    if not {"--from", "--package"}.isdisjoint(options):  # Then what follows is a program's name.
        options = [target[0] if word == identifier else word for word in options]
        is_named = any(it.type == "positional" for it in package.runtime_arguments or [])
        target, pinned = [] if is_named else [identifier], pinned if pinned in options else ""
    divider = ["--"] if kind == "nuget" and args else []
    definition = replace(
        named, command=runner[0], args=(*runner[1:], *options, *target, *divider, *args), env=env
    )
    unpinned = "Its entry names no exact version, so a later start may run a newer one."
    return form.draft(definition, [] if pinned else [unpinned])


def _remote_draft(named: Definition, given: Any) -> Draft:
    try:
        remote = msgspec.convert(given, _Remote)
    except msgspec.ValidationError as error:
        raise Refusal("Its entry in the registry has no valid web address.") from error
    check_transport(remote.type, remote.url)
    check_once([it.name for it in remote.headers or []])
    form = Form()
    address = _Input(value=remote.url, variables=remote.variables, is_required=True)
    url = _template(form, _declared(address))
    headers = {it.name: _header(form, it) for it in remote.headers or []}
    draft = with_credentials_apart(form.draft(replace(named, url=url, headers=headers)))
    # Whether it is sent any header is known only from the answers.
    check_definition(replace(draft.definition, headers={}))
    return draft


def _header(form: Form, given: _Input) -> str:
    is_token = given.name.lower() == "authorization"
    given = replace(given, is_secret=given.is_secret or names_a_credential(given.name))
    if not given.value:  # A scheme that is part of the answer replaces this one.
        return "Bearer " * is_token + form.ask(_field(given.name, given), secret=given.is_secret)
    # Apart from its scheme, an optional token is a whole value, and may be left empty.
    scheme = "Bearer " * given.value.startswith("Bearer ")
    return scheme + _template(form, _declared(replace(given, value=given.value[len(scheme) :])))


def _declared(given: _Input) -> _Input:
    """Many entries describe the header and not the variable in it. Sent as it is, none works."""
    value, variables = given.value.replace("${", "{"), dict(given.variables or {})
    for name in _VARIABLE.findall(value):
        it = variables.get(name) or _Input(description=given.description)
        # A published default is no secret, and a mask over it could hide the host.
        is_secret = (it.is_secret or names_a_credential(name)) and not it.default
        is_required = it.is_required or given.is_required
        variables[name] = replace(it, is_secret=is_secret, is_required=is_required)
    return replace(given, value=value, variables=variables)


def _pinned(package: Package) -> str:
    identifier, version = package.identifier, package.version
    if package.registry_type == "oci" and ":" in identifier.rpartition("/")[2]:
        return "" if identifier.endswith(":latest") else identifier
    mark = {"pypi": "==", "oci": ":"}.get(package.registry_type, "@")
    return f"{identifier}{mark}{version}" if _EXACT.fullmatch(version) else ""


def _variable(form: Form, given: _Input) -> str:
    if given.value:
        return _template(form, given)
    field = replace(_field(given.name, given), variable=given.name if given.is_secret else "")
    return form.ask(field, secret=given.is_secret)


def _words(form: Form, given: _Input, *, is_runtime: bool = False) -> list[str]:
    option = given.name if given.type == "named" else ""
    if given.value:
        return [*filter(None, [option]), _template(form, given)]
    takes_value = given.default or given.choices or given.value_hint or given.placeholder
    is_described = given.format or given.description or given.is_secret
    if option and not takes_value and (is_runtime or not is_described):
        return [option]
    key = option.lstrip("-") or given.value_hint or given.name or "argument"
    field = replace(_field(key, given), multiple=given.is_repeated)
    return [form.ask(field, secret=given.is_secret, option=option)]


def _template(form: Form, given: _Input) -> str:
    def asked(found: re.Match[str]) -> str:
        if not (variable := (given.variables or {}).get(found[1])):
            return found[0]
        # With a part missing, the rest would mean something else.
        field = _field(found[1], variable)
        field = replace(field, required=field.required or found[0] != given.value)
        return variable.value or form.ask(field, secret=variable.is_secret or given.is_secret)

    return _VARIABLE.sub(asked, given.value)


def _field(key: str, given: _Input) -> Field:
    return Field(
        key,
        key,
        given.description,
        _TYPES.get(given.format, "string"),
        required=given.is_required,
        default=given.default,
        example=given.placeholder,
        choices=tuple(given.choices or ()),
    )
