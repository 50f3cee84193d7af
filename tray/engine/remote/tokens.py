"""Where the SDK keeps a server's sign-in: in memory, and its tokens in the keychain too."""

import asyncio
from collections.abc import Callable

from mcp.client.oauth import InMemoryOAuthStore, StoredTokens, StoreKey

from tray.catalog.secrets import Secrets

_LASTING = "tokens"


class Tokens(InMemoryOAuthStore):
    """The engine is the only process that uses them, so what is in memory is never stale."""

    def __init__(self, vault: Secrets, owner: str, noticed: Callable[[list[str]], None]) -> None:
        """`noticed` hears of the access token and the refresh token, or that there are none."""
        super().__init__()
        self._vault = vault
        self._owner = owner
        self._noticed = noticed
        self._loaded: set[StoreKey] = set()
        self._one_at_a_time = asyncio.Lock()

    async def get(self, key: StoreKey) -> str | None:
        if key.kind == _LASTING and key not in self._loaded:
            async with self._one_at_a_time:
                await self._load(key)
        return await super().get(key)

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind != _LASTING:
            return await super().compare_and_set(key, expected, value, ttl)
        async with self._one_at_a_time:
            await self._load(key)
            # Memory first: a refresh token works once, and must outlast a keychain that refuses.
            if is_set := await super().compare_and_set(key, expected, value, ttl):
                self._noticed(_tokens_in(value))
                await asyncio.to_thread(self._save, {} if value is None else {str(key): value})
            return is_set

    async def _load(self, key: StoreKey) -> None:
        if key not in self._loaded:
            stored = await asyncio.to_thread(self._vault.read, self._owner, [str(key)])
            if value := stored.get(str(key)):
                await super().compare_and_set(key, None, value, None)
                self._noticed(_tokens_in(value))
            self._loaded.add(key)

    def _save(self, values: dict[str, str]) -> None:
        self._vault.store(self._owner, values)
        self._vault.keep_only(self._owner, values)  # Not those of an address that it once had.


def _tokens_in(stored: str | None) -> list[str]:
    tokens = StoredTokens.model_validate_json(stored).tokens if stored else None
    return list(filter(None, [tokens.access_token, tokens.refresh_token])) if tokens else []
