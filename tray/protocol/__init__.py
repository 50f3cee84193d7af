"""Framing, message kinds, the two eras and routing. No I/O and no clock."""
