import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


@pytest.fixture(params=["legacy", "2026-07-28"])
def era(request):
    return request.param


@pytest.fixture
def stderr(tmp_path_factory):
    """The file that gets the standard error of the servers that `connect` starts."""
    return tmp_path_factory.mktemp("log") / "stderr"


@pytest.fixture
def connect(stderr, user_home):
    """Starts a server as a client does. The SDK passes on little but PATH and the scratch HOME."""

    @asynccontextmanager
    async def connect(*args, era="auto", cwd=user_home, **env):
        command = StdioServerParameters(
            command=sys.executable, args=["-I", *args], env=env, cwd=cwd
        )
        with stderr.open("a") as log:
            async with Client(stdio_client(command, errlog=log), mode=era) as client:
                yield client

    return connect


@pytest.fixture
def tree(tmp_path):
    """Writes files, given as path and content, under one folder, which it returns."""

    def tree(files):
        root = tmp_path.resolve() / "project"
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return tree
