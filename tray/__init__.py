"""MCP Tray. Every connector imports this package, so it imports nothing."""

# An engine gives way to a program with a higher version: raise it with every release.
__version__ = "0.1.0"
