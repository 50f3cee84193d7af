"""Whether two servers run alike, however their definitions spell it. No I/O of ours."""

import itertools
import json
from collections.abc import Callable, Iterator

from tray.catalog.definition import Definition
from tray.catalog.placeholders import (
    slot,
    slot_values,
    spelled_address,
    spelled_command,
    spelled_out,
    spelled_variables,
)

#: Enough to tell one package or address from another.
LEAD_WORDS = 8

#: The values of a server's secrets. May block, and refuses if the keychain is locked.
ReadSecrets = Callable[[Definition], dict[str, str]]


def essence(server: Definition, secrets: dict[str, str], home: str) -> str:
    """All that it is started or reached with, once its settings and secrets are filled in."""
    own = spelled_variables(server, home, slot_values(secrets)) | secrets
    env = {name: value for name, value in own.items() if name not in server.slots}
    command, address = spelled_command(server, home, secrets), spelled_address(server, secrets)
    cwd = spelled_out(server, server.cwd, home, secrets)
    parts = [command, address, env, cwd, server.left_to_client]
    return json.dumps(parts, sort_keys=True, default=str)


class Lookalikes:
    """Finds servers by their essence. A keychain may prompt, so it is asked about few."""

    def __init__(self, home: str, secrets: ReadSecrets) -> None:
        self._home = home
        self._read_secrets = secrets
        self._by_essence: dict[str, list[tuple[Definition, dict[str, str]]]] = {}
        #: Those whose secrets have not been read, by their words before the first secret.
        self._unread: dict[tuple[str, ...], list[Definition]] = {}

    def add(self, server: Definition, secrets: dict[str, str] | None = None) -> None:
        """Without `secrets`, they are read once it may be the one that is looked for."""
        if secrets is None:
            gaps = list(map(slot, server.secrets))
            words = self._words(server, {})
            lead = itertools.takewhile(lambda word: not any(it in word for it in gaps), words)
            self._unread.setdefault(tuple(lead), []).append(server)
        elif secrets.keys() >= set(server.secrets):
            key = essence(server, secrets, self._home)
            self._by_essence.setdefault(key, []).append((server, secrets))

    def of(
        self, wanted: Definition, secrets: dict[str, str]
    ) -> Iterator[tuple[Definition, dict[str, str]]]:
        """Each with its own secrets, which may have other names."""
        words = self._words(wanted, secrets)
        for length in range(len(words) + 1):
            for server in self._unread.pop(tuple(words[:length]), ()):
                self.add(server, self._read_secrets(server) if server.secrets else {})
        return iter(self._by_essence.get(essence(wanted, secrets, self._home), ()))

    def _words(self, server: Definition, secrets: dict[str, str]) -> list[str]:
        if server.url:
            return spelled_address(server, secrets)[0].split("/")[:LEAD_WORDS]
        return spelled_command(server, self._home, secrets)[:LEAD_WORDS]
