"""The one exception that is meant for the user's eyes."""


class Refusal(Exception):
    """Something cannot be done. The text is a plain sentence that says why, shown as it is."""
