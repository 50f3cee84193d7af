"""Keeping credentials out of a diagnosis, which is stored, shown and sent to the client's AI."""

import re
from collections.abc import Callable

from tray.catalog.credentials import MASK, values_to_mask
from tray.engine.diagnosis.facts import Facts
from tray.timeline.writer import SHORTEST_SECRET

_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s@]{1,300}(?=@)")


def masker(facts: Facts) -> Callable[[str], str]:
    """Hides the keychain's secrets, and values that were given under a credential's name."""
    definition = facts.definition
    launch = facts.launch
    env = launch.env if launch else definition.env
    secrets = [env.get(name, "") for name in definition.secrets]
    unmarked = values_to_mask(env, (definition.command, *definition.args))
    in_slots = launch.hidden if launch else ()
    hidden = sorted({*secrets, *unmarked, *in_slots}, key=len, reverse=True)

    def masked(text: str) -> str:
        for value in hidden:
            for part in value.splitlines():
                if len(part) >= SHORTEST_SECRET:
                    text = text.replace(part, MASK)
        return _PASSWORD_IN_URL.sub(MASK, text)

    return masked
