import json

import pytest
from mcp import MCPError

from tests.servers.results import described_tools, failure, text

pytestmark = pytest.mark.anyio


async def test_notes_are_saved_found_replaced_deleted_and_restored(connect, era, stderr, tmp_path):
    async with connect("-m", "servers.notes", era=era, NOTES_FOLDER=str(tmp_path)) as client:
        tools = await described_tools(client)
        writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
        assert writers == {"save_note", "delete_note", "restore_note"}

        saved = await text(client, "save_note", title="Lunes", body="La reunión")
        assert saved == 'Saved note "Lunes" (1 total)'
        assert await text(client, "search_notes", keyword="REUNION") == "## Lunes\nLa reunión"
        assert await text(client, "search_notes", keyword="%") == "No matching notes."

        replaced = await text(client, "save_note", title="Lunes", body="null")
        assert replaced.startswith('Saved note "Lunes" (1 total). It replaced')
        assert "La reunión" in await text(client, "read_note", title="Lunes", version=1)
        assert "(0 total)" in await text(client, "delete_note", title="Lunes")
        assert await text(client, "list_notes") == "No notes."
        assert "- Lunes (" in await text(client, "list_notes", deleted=True)
        assert "restore_note" in await failure(client, "read_note", title="Lunes")
        assert "(1 total)" in await text(client, "restore_note", title="Lunes", version=1)
        assert "Give the note a body" in await failure(client, "save_note", title="Lunes", body=" ")

        (content,) = (await client.read_resource("notes://all")).contents
        assert content.mime_type == "application/json"
        assert json.loads(content.text) == {"Lunes": "La reunión"}
        (message,) = (await client.get_prompt("weekly_review", {"week": "2027-W01"})).messages
        for words in (
            "2027-W01",
            "search_notes",
            "shipped",
            "blocked",
            "three priorities",
            "Quote",
        ):
            assert words in message.content.text

    log = stderr.read_text()
    assert len(log.splitlines()) == 13
    assert "save_note: ok" in log and "read_note: failed" in log
    assert "Lunes" not in log and "reuni" not in log.lower()


async def test_run_alone_it_uses_the_apps_folder_and_reports_damage_there(connect, user_home):
    path = user_home / ".mcp-tray" / "data" / "notes" / "notes.sqlite3"
    async with connect("-m", "servers.notes") as client:
        await text(client, "save_note", title="a", body="b")
        damaged = b"junk" + path.read_bytes()
        path.write_bytes(damaged)
        assert f"{path} is damaged" in await failure(client, "save_note", title="c", body="d")
        with pytest.raises(MCPError, match="is damaged"):
            await client.read_resource("notes://all")
    assert path.read_bytes() == damaged
