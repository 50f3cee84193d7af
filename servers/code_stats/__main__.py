"""The code-stats server: its tools and resources. The SDK runs each call on a thread of its own."""

import os
from typing import Annotated, Protocol

import pydantic_core
from anyio import from_thread
from mcp.server.mcpserver import Context, ResourceSecurity
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import CallToolResult
from pydantic import Field

from servers.code_stats import complexity, manifest, sizes, todos
from servers.code_stats.access import Access, StatsError
from servers.code_stats.scan import Scan, Unreadable
from servers.serving import READ_ONLY, answer, new_server, reported

MAX_LIMIT = 200
MAX_PATH = 4096

access = Access.of(os.environ)
server = new_server(
    "code-stats",
    "Code Stats",
    "Figures about source code, in the open project and the folders that the user allowed. Every "
    "tool skips links, hidden folders, target, node_modules, vendor and what .gitignore names.",
)

Folder = Annotated[
    str,
    Field(
        min_length=1,
        max_length=MAX_PATH,
        description="The folder to scan, with all below it: a full path, or '.' for the project.",
    ),
]
Limit = Annotated[int, Field(ge=1, le=MAX_LIMIT, description="How many to list.")]


class Report(Protocol):
    @property
    def unreadable(self) -> Unreadable: ...
    def text(self) -> str: ...


def scan(path: str, ctx: Context) -> Scan:
    """A scan that tells the client how far it is, and stops when the client cancels."""
    told = 0

    def on_progress(files: int) -> None:
        nonlocal told
        from_thread.check_cancelled()
        if files > told:  # The protocol wants each figure higher than the last.
            told = files
            from_thread.run(ctx.report_progress, files, None, f"{files:,} files")

    return Scan(access, path, on_progress)


def present(report: Report) -> CallToolResult:
    text, unreadable = report.text(), report.unreadable
    if unreadable.count:
        more = ", …" if unreadable.count > len(unreadable.examples) else ""
        text += f"\n\n{unreadable.count} could not be read: {', '.join(unreadable.examples)}{more}"
    return answer(text, report)


@server.tool(title="Count lines", annotations=READ_ONLY)
@reported(StatsError, ToolError)
def count_lines(
    path: Folder,
    extension: Annotated[
        str, Field(min_length=1, max_length=50, description="One extension, such as 'rs' or '.py'.")
    ],
    ctx: Context,
) -> Annotated[CallToolResult, sizes.LineCount]:
    """Count the files of one extension and their lines, blank lines and comments included.

    Use it to size up one kind of file. For all languages at once, use language_breakdown.
    """
    return present(sizes.count_lines(scan(path, ctx), path, extension))


@server.tool(title="Find the largest files", annotations=READ_ONLY)
@reported(StatsError, ToolError)
def find_largest_files(
    path: Folder, ctx: Context, limit: Limit = 10
) -> Annotated[CallToolResult, sizes.Largest]:
    """List the largest files of any kind, by bytes. Use it to see what makes a project heavy."""
    return present(sizes.largest_files(scan(path, ctx), limit))


@server.tool(title="Break down by language", annotations=READ_ONLY)
@reported(StatsError, ToolError)
def language_breakdown(path: Folder, ctx: Context) -> Annotated[CallToolResult, sizes.Breakdown]:
    """Count files and lines for each language. Use it for a first look at an unknown project.

    Files in no known language are left out.
    """
    return present(sizes.language_breakdown(scan(path, ctx)))


@server.tool(title="Find TODOs", annotations=READ_ONLY)
@reported(StatsError, ToolError)
def find_todos(path: Folder, ctx: Context) -> Annotated[CallToolResult, todos.Todos]:
    """List the lines marked TODO, FIXME, HACK, XXX or BUG, by file. Use it to find loose ends."""
    return present(todos.find_todos(scan(path, ctx)))


@server.tool(title="Find complex functions", annotations=READ_ONLY)
@reported(StatsError, ToolError)
def function_complexity(
    path: Folder, ctx: Context, limit: Limit = 10
) -> Annotated[CallToolResult, complexity.Complexity]:
    """List the functions of highest cyclomatic complexity. Use it to pick what to test or simplify.

    It reads Rust, Python, JavaScript, TypeScript, Go, Java, C, C++ and more. It parses every
    file, so it is much slower than the other tools.
    """
    return present(complexity.function_complexity(scan(path, ctx), limit))


@server.resource(
    "manifest://folder{?path}",
    title="A folder's manifest",
    mime_type="application/json",
    # The SDK would refuse every full path. `Access` makes the check instead.
    security=ResourceSecurity(exempt_params={"path"}),
)
@reported(StatsError, ResourceError)
def folder_manifest(path: str = ".") -> str:
    """The Cargo.toml, pyproject.toml and package.json in an allowed folder, by file name."""
    return pydantic_core.to_json(manifest.manifests(access, path), inf_nan_mode="strings").decode()


@server.resource("manifest://project", title="The project's manifest", mime_type="application/json")
def project_manifest() -> str:
    """The open project's Cargo.toml, pyproject.toml and package.json, by file name."""
    return folder_manifest()


if __name__ == "__main__":
    server.run()
