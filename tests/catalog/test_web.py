"""Making secrets of a web address's keys and headers changes nothing that is sent."""

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from tray.catalog.definition import Definition
from tray.catalog.placeholders import secrets_apart, spelled_address, without_unused_slots

KEYS = st.text("aZ09+/=._~%-", min_size=8, max_size=24).map("k3y".__add__)
NAMES = st.sampled_from(["Authorization", "X-Api-Key", "x_api_key", "X-Team", "Cookie"])
SCHEMES = st.sampled_from(["", "Bearer ", "basic ", "Token "])


@given(
    st.dictionaries(NAMES, st.tuples(SCHEMES, KEYS)), KEYS, st.sampled_from(["api_key", "token"])
)
def test_what_is_sent_is_what_was_given_and_none_of_it_is_in_the_definition(headers, key, name):
    url = f"https://far.invalid/mcp?team=red&{name}={key}"
    headers = {header: "".join(value) for header, value in headers.items()}

    stored, secrets = secrets_apart(Definition(name="web", url=url, headers=headers))

    assert spelled_address(stored, secrets) == (url, headers)
    assert b"k3y" not in msgspec.json.encode(stored)
    assert secrets_apart(without_unused_slots(stored)) == (stored, {})
