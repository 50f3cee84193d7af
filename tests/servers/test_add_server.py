import shutil
from pathlib import Path

import pytest

import servers.add_server
from tests.servers.results import described_tools, failure, text

pytestmark = pytest.mark.anyio

SUMS = [
    (2, 3, "5"),
    (128, 947, "1075"),
    (0.1, 0.2, "0.3"),
    (2.0, 3.0, "5"),
    (99.5, 0.5, "100"),
    (-1.5, 1.5, "0"),
    (-0.0, -0.0, "0"),
    (1e-7, 0, "0.0000001"),
    (2**53, 1, "9007199254740993"),
    (10**400, 1, "1" + "0" * 399 + "1"),
]


async def test_it_adds_as_on_paper_and_refuses_what_is_no_finite_number(connect, era, stderr):
    async with connect("-m", "servers.add_server", era=era) as client:
        assert list(await described_tools(client)) == ["add_numbers"]
        for a, b, total in SUMS:
            assert await text(client, "add_numbers", a=a, b=b) == total
        result = await client.call_tool("add_numbers", {"a": 0.1, "b": 0.2})
        assert result.structured_content == {"sum": 0.3}
        assert "must be finite" in await failure(client, "add_numbers", a=1e308, b=1e308)
        for wrong in (True, "two", "NaN", None):
            assert "valid number" in await failure(client, "add_numbers", a=wrong, b=1)
    assert len(stderr.read_text().splitlines()) == len(SUMS) + 6


async def test_a_copy_of_the_one_file_is_a_server(connect, tmp_path):
    source = Path(servers.add_server.__file__).with_name("__main__.py")
    assert "servers" not in source.read_text()
    async with connect(str(shutil.copy(source, tmp_path / "mine.py"))) as client:
        assert await text(client, "add_numbers", a=2, b=3) == "5"
