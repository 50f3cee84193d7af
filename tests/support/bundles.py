"""Making `.mcpb` bundles whose server is the puppet."""

import json
import zipfile
from pathlib import Path

from tests.support.app import PUPPET


def manifest(args=(), env=None, **fields):
    config = {"command": PUPPET[0], "args": ["-I", "${__dirname}/server/main.py", *args]}
    return {
        "manifest_version": "0.3",
        "name": "Tide Tables",
        "version": "1.0.0",
        "description": "Tides.",
        "author": {"name": "Example"},
        "server": {"type": "python", "mcp_config": config | {"env": env or {}}},
    } | fields


def pack(path, content=None, files=None):
    """`files` is by name or by ZipInfo."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("manifest.json", json.dumps(content or manifest()))
        bundle.writestr("server/main.py", Path(PUPPET[-1]).read_text())
        for name, data in (files or {}).items():
            bundle.writestr(name, data)
    return path
