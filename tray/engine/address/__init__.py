"""Servers at addresses of their own. Only `book` and `port` are imported until one is on."""
