"""The notes server: its tools, resource and prompt. The work is done in `store`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from servers.notes import answers, exchange
from servers.notes.answers import Heading, Hits, Listing, Passage, Reading
from servers.notes.store import MAX_BODY, MAX_TITLE, Change, NotesError, Store
from servers.serving import READ_ONLY, answer, new_server, reported

# Clients on the TypeScript SDK hang up on a message of 10 MiB, and JSON in JSON swells.
MAX_RESOURCE_BYTES = 1024 * 1024

store = Store(Path(os.environ.get("NOTES_FOLDER") or Path.home() / ".mcp-tray" / "data" / "notes"))
server = new_server(
    "notes", "Notes", "The user's notes. They last between conversations and across AI clients."
)

Title = Annotated[
    str, Field(min_length=1, max_length=MAX_TITLE, description="The note's title, on one line.")
]


def changes(*, idempotent: bool) -> ToolAnnotations:
    # Destructive, since it may displace a note, even though that can be undone.
    return ToolAnnotations(
        read_only_hint=False,
        destructive_hint=True,
        idempotent_hint=idempotent,
        open_world_hint=False,
    )


@server.tool(title="Save a note", annotations=changes(idempotent=True))
@reported(NotesError, ToolError)
def save_note(
    title: Title,
    body: Annotated[str, Field(min_length=1, max_length=MAX_BODY, description="The whole text.")],
) -> Annotated[CallToolResult, Change]:
    """Save a note. Use it when the user wants something remembered beyond this conversation.

    Saving under an existing title replaces that note's body; restore_note undoes that.
    """
    change = store.save(title, body)
    return answer(answers.changed("Saved", change), change)


@server.tool(title="Search notes", annotations=READ_ONLY)
@reported(NotesError, ToolError)
def search_notes(
    keyword: Annotated[
        str,
        Field(
            min_length=1,
            max_length=MAX_TITLE,
            description="A word, part of a word or exact phrase. No wildcards or operators.",
        ),
    ],
) -> Annotated[CallToolResult, Hits]:
    """Find the notes whose title or body contains a keyword, whatever its case or accents.

    Use it to recall what the user noted earlier. The newest come first.
    """
    hits = Hits.of(*store.search(keyword, answers.MAX_HITS), keyword)
    return answer(hits.text(), hits)


@server.tool(title="Read a note", annotations=READ_ONLY)
@reported(NotesError, ToolError)
def read_note(
    title: Title,
    version: Annotated[
        int, Field(ge=0, description="An earlier version, 1 being the oldest. 0: the current one.")
    ] = 0,
    offset: Annotated[
        int, Field(ge=0, le=MAX_BODY, description="Characters to skip, to go on with a long note.")
    ] = 0,
) -> Annotated[CallToolResult, Reading]:
    """Read one note by its exact title. Use it before rewriting a note, or if a search cut it."""
    note, versions = store.read(title, version or None)
    reading = Reading(Passage.of(note, offset, answers.MAX_ANSWER), versions)
    return answer(reading.text(), reading)


@server.tool(title="List notes", annotations=READ_ONLY)
@reported(NotesError, ToolError)
def list_notes(
    offset: Annotated[
        int, Field(ge=0, lt=2**31, description="Titles to skip, to go on with a long list.")
    ] = 0,
    deleted: Annotated[bool, Field(description="List the deleted notes instead.")] = False,
) -> Annotated[CallToolResult, Listing]:
    """List titles and dates, newest first. Use it to see what there is, or what is recent."""
    titles, total = store.titles(offset, answers.MAX_TITLES, deleted)
    listing = Listing([Heading(*item) for item in titles.items()], offset, total)
    return answer(listing.text(), listing)


@server.tool(title="Delete a note", annotations=changes(idempotent=True))
@reported(NotesError, ToolError)
def delete_note(title: Title) -> Annotated[CallToolResult, Change]:
    """Delete a note that the user no longer wants. Its text is kept, for restore_note."""
    change = store.delete(title)
    return answer(answers.changed("Deleted", change), change)


@server.tool(title="Restore a note", annotations=changes(idempotent=False))
@reported(NotesError, ToolError)
def restore_note(
    title: Title,
    version: Annotated[
        int, Field(ge=0, description="The version, 1 being the oldest. 0: the last one kept.")
    ] = 0,
) -> Annotated[CallToolResult, Change]:
    """Bring back a deleted note or a replaced body. Use it to undo delete_note or save_note."""
    change = store.restore(title, version or None)
    return answer(answers.changed("Restored", change), change)


@server.resource("notes://all", title="All notes", mime_type="application/json")
@reported(NotesError, ResourceError)
def all_notes() -> str:
    """Every note, as an object from title to body."""
    return json.dumps(store.everything(MAX_RESOURCE_BYTES), ensure_ascii=False)


@server.prompt(title="Weekly review")
def weekly_review(
    week: Annotated[str, Field(description='The week, such as "2027-W01" or "last week".')],
) -> str:
    """Review a week from its notes: what shipped, what is blocked, and what comes next."""
    return (
        f"Search my notes for the week {week} with search_notes. list_notes shows when each note "
        "was saved, in case some do not name the week. Then write a review in three parts:\n\n"
        "1. What shipped.\n"
        "2. What is blocked, and why.\n"
        "3. Next week's three priorities.\n\n"
        "Quote the notes for each claim. Where they say nothing, say so."
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(exchange.main(store, sys.argv[1:]))
    server.run()
