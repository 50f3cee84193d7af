"""The smallest useful server: one tool, in one file."""
