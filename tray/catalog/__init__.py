"""Server definitions and their storage."""
