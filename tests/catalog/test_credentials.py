import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray.catalog.credentials import is_credential
from tray.catalog.definition import Definition
from tray.catalog.placeholders import secrets_apart, spelled_out

KEY = "a1B2c3D4e5F6g7H8i9J0k1L2"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_PERSONAL_ACCESS_TOKEN", KEY),
        ("apiKey", "abc"),
        ("PGPASSWORD", "tide"),
        ("MYSQL_PWD", "1234"),
        ("SECRET_KEY_BASE", KEY),
        ("AWS_SECRET_ACCESS_KEY", f"/{KEY}"),
        ("DATABASE_URL", "postgres://me:p@ss@db/x"),
        ("CONNECTION", "Server=db;User Id=me;Password=tide;"),
        ("HEADERS", f'{{"Authorization": "Bearer {KEY}"}}'),
        ("ANYTHING", f"ghp_{KEY}"),
        ("HOOK", f"https://example.com/services/T0/{KEY}"),
    ],
)
def test_a_credential_is_known_by_name_or_shape(name, value):
    assert is_credential(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PWD", "/gone/project"),
        ("SORT_KEY", "name"),
        ("USE_TOKEN", "false"),
        ("MAX_TOKENS", "100000000"),
        ("TOKEN_FILE", "token.json"),
        ("SSH_AUTH_SOCK", "/gone/agent.1"),
        ("GIT_AUTHOR_NAME", "Somebody Else"),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__),
        ("API_KEY", ""),
        ("DATABASE_URL", "postgres://me@db:5432/x"),
    ],
)
def test_an_ordinary_value_is_none(name, value):
    assert not is_credential(name, value)


@pytest.mark.parametrize(
    ("args", "stored"),
    [
        (["--token", KEY], ["--token", "${slot.ARG_TOKEN}"]),
        (["serve", KEY], ["serve", "${slot.ARG_SECRET}"]),
        (["--page-id", KEY], ["--page-id", KEY]),
        (["--password=a b&c"], ["--password=${slot.ARG_PASSWORD}"]),
        (["-e", f"A_KEY={KEY}", "image"], ["-e", "A_KEY=${slot.ARG_A_KEY}", "image"]),
        (["-e", "A_KEY", "some/image1"], ["-e", "A_KEY", "some/image1"]),
        ([f"https://x/?key={KEY}&z=3"], ["https://x/?key=${slot.ARG_KEY}&z=3"]),
        ([f"X-Api-Key: {KEY}"], ["X-Api-Key: ${slot.ARG_X_API_KEY}"]),
        (["mcp-pg", "pg://me:pg@db"], ["mcp-pg", "pg://me:${slot.ARG_SECRET}@db"]),
    ],
)
def test_a_secret_in_an_argument_becomes_a_slot(args, stored):
    definition, _ = secrets_apart(Definition(name="a", command="x", args=tuple(args)))
    assert list(definition.args) == stored


PIECES = [
    "--token",
    "--api-key=",
    "A_KEY=",
    " ",
    "x://u:",
    "@h",
    KEY,
    "ARG",
    "slot",
    "${",
    "}",
    "~",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), max_size=5))
def test_slots_always_fill_back_to_the_same_arguments(args):
    whole = Definition(name="a", command="x", args=tuple(args), keeps_tilde=True)
    definition, secrets = secrets_apart(whole)
    assert [spelled_out(definition, it, "", secrets) for it in definition.args] == args
