"""The fields of a server at a web address, for a saved server and a new one alike."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from tray.catalog.credentials import values_to_mask
from tray.catalog.definition import Definition, check_definition
from tray.catalog.placeholders import (
    PLACEHOLDER,
    secrets_apart,
    without_typed_over,
    without_unused_slots,
)
from tray.clients.remote import check_once
from tray.system.errors import Refusal
from tray.ui.fields import (
    FieldList,
    conceal,
    labelled,
    line_edit,
    more_options,
    read_variables,
    variable_list,
)
from tray.ui.layouts import Grow, column, row
from tray.ui.theme import SECTION_GAP

ADDRESS_SIZE = (640, 480)
HEADERS = (
    "Only if its instructions name any. Each value is kept as a secret, and never shown again. "
    "If the server wants you to sign in, your browser opens."
)
VARIABLES = (
    "HTTPS_PROXY names a proxy to go through, and SSL_CERT_FILE a file of certificates to trust."
)


class HeaderField(QWidget):
    def __init__(self, name: str = "", stored: str = "") -> None:
        """`stored` is the definition's text, with placeholders for what is never brought here."""
        super().__init__()
        self._stored = stored
        self.name = line_edit("Header's name", name, "Name, such as Authorization")
        self.value = line_edit("Header's value", hint="Unchanged" if stored else "Value")
        conceal(self.value)
        self.setLayout(row(Grow(self.name, 2), Grow(self.value, 3)))
        self.setFocusProxy(self.name)

    def read(self) -> tuple[str, str]:
        name, value = self.name.text().strip().removesuffix(":"), self.value.text().strip()
        if value and " " not in value and self._stored.startswith("Bearer "):
            value = f"Bearer {value}"  # The user cannot see that the old token had this before it.
        return name, value or self._stored


class AddressForm(QWidget):
    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self._definition = definition
        self.address = line_edit("Web address", definition.url, "https://example.com/mcp")
        if not all(map(PLACEHOLDER.fullmatch, values_to_mask({}, [definition.url]))):
            conceal(self.address)
        fields = [HeaderField(name, text) for name, text in definition.headers.items()]
        self._headers = FieldList("header", fields, HeaderField)
        self._variables = variable_list(definition)
        parts = [labelled("Web address", self.address), labelled("Headers", self._headers, HEADERS)]
        if definition.url:  # A new server has these from its review on.
            variables = labelled("Variables", self._variables, VARIABLES)
            is_in_use = bool(self._variables.fields)
            parts.append(more_options(variables, first=self._variables.add, is_open=is_in_use))
        self.setLayout(column(*parts, None, gap=SECTION_GAP))
        self.setFocusProxy(self.address)

    def typed(self) -> tuple[str, dict[str, str]]:
        """The address and the headers. Raises `Refusal`."""
        if not (url := self.address.text().strip()):
            raise Refusal("Enter the server's web address.")
        headers = [pair for field in self._headers.fields if any(pair := field.read())]
        check_once([name for name, _ in headers])
        if empty := [name for name, value in headers if not value]:
            raise Refusal(f"The header {empty[0]} needs a value.")
        return url, dict(headers)

    def read(self) -> tuple[Definition, dict[str, str]]:
        """The definition, and the secrets that have a new value. Raises `Refusal`."""
        url, headers = self.typed()
        plain, typed = read_variables(self._variables.fields)
        old = self._definition
        slots = [name for name in old.secrets if name in old.slots]
        edited = replace(
            old,
            url=url,
            headers=headers,
            env=plain,
            secrets=tuple(dict.fromkeys((*slots, *typed))),
        )
        definition, secrets = secrets_apart(without_unused_slots(without_typed_over(old, edited)))
        check_definition(definition)
        return definition, {name: value for name, value in typed.items() if value} | secrets
