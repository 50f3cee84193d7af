"""The bundled MCP servers. Each is a program of its own: `python -m servers.notes`."""
