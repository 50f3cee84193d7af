"""Figures about the source code in folders that the user allows."""
