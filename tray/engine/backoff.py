"""When to start a server again after a crash, and when to stop trying."""

#: The wait after each crash in a row. After one more, we give up.
DELAYS = (0.0, 0.25, 0.5, 1.0, 2.0)
#: A crash this long after the one before starts a new row.
CALM_SECONDS = 60.0


class Backoff:
    def __init__(self) -> None:
        self.crashes = 0
        self._last = 0.0

    def crashed(self, now: float) -> float | None:
        """How long to wait. None: give up."""
        if now - self._last >= CALM_SECONDS:
            self.crashes = 0
        self._last = now
        self.crashes += 1
        return DELAYS[self.crashes - 1] if self.crashes <= len(DELAYS) else None

    def reset(self) -> None:
        """It has done useful work, or the user has stepped in."""
        self.crashes = 0
