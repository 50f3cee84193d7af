"""Keeping credentials out of a diagnosis, which is stored, shown and sent to the client's AI."""

import itertools
import os
import re
from collections.abc import Callable

from tray.engine.diagnosis.facts import Facts
from tray.engine.diagnosis.rules import table
from tray.timeline.writer import MASK, SHORTEST_SECRET

#: A shorter value under a name such as USE_TOKEN is a switch, and would mask ordinary words.
SHORTEST_CREDENTIAL = 8
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s@]{1,300}(?=@)")


def masker(facts: Facts) -> Callable[[str], str]:
    """Hides the keychain's secrets, and values that were given under a credential's name."""
    definition = facts.definition
    env = facts.launch.env if facts.launch else definition.env
    words = [
        part.strip("\"'")
        for text in (definition.command, *definition.args)
        for part in re.split(r"[\s=:&]+", text)
    ]
    credentials = [
        value
        for name, value in (*env.items(), *itertools.pairwise(words))
        if len(value) >= SHORTEST_CREDENTIAL
        and (name == "Bearer" or re.search(table().credential, name))
        and not os.path.exists(value)
    ]
    secrets = [env.get(name, "") for name in definition.secrets]
    hidden = sorted({*secrets, *credentials}, key=len, reverse=True)
    mask = MASK.decode()

    def masked(text: str) -> str:
        for value in hidden:
            for part in value.splitlines():
                if len(part) >= SHORTEST_SECRET:
                    text = text.replace(part, mask)
        return _PASSWORD_IN_URL.sub(mask, text)

    return masked
