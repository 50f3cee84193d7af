#!/usr/bin/env bash
# Writes the pinned versions anew from pyproject.toml. It needs uv; pass --upgrade to move them on.
set -euo pipefail
cd "$(dirname "$0")/.."
compile=(uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate "$@")
"${compile[@]}" pyproject.toml --group build -o packaging/requirements.txt
"${compile[@]}" --group dev -c packaging/requirements.txt -o packaging/requirements-test.txt
echo pyinstaller | "${compile[@]}" - -c packaging/requirements.txt -o packaging/requirements-build.txt
