"""Signing in to a server at a web address, and out again."""
