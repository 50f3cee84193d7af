"""Notes that every client shares."""
