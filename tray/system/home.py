"""The folder that holds all of our state, and the name of everything in it.

Paths are strings: the connector uses this module, and pathlib would double its start-up time.
"""

import os

from tray.system.errors import Refusal


class Home:
    def __init__(self, path: str | None = None) -> None:
        # The default rests on the user's home alone, since clients strip XDG_* from a connector's
        # environment. It is outside AppData, where a packaged Windows client redirects writes.
        chosen = path or os.environ.get("MCP_TRAY_HOME") or os.path.join("~", ".mcp-tray")
        self.path = os.path.abspath(os.path.expanduser(chosen))

    def __truediv__(self, name: str) -> str:
        return os.path.join(self.path, name)

    def create(self) -> None:
        """Make the folder, and make sure that only this user can enter it."""
        try:
            os.makedirs(self.path, mode=0o700, exist_ok=True)
            mode = os.stat(self.path).st_mode if os.name == "posix" else 0
            # A folder that holds other things is not ours to close. Our files are private anyway.
            if mode & 0o077 and not os.listdir(self.path):
                os.chmod(self.path, 0o700)
            elif mode & 0o002:
                raise Refusal(f"Anyone can write to {self.path}, so MCP Tray will not use it.")
        except OSError as error:
            raise Refusal(
                f"MCP Tray cannot use its folder {self.path}: {error.strerror}."
            ) from error

    def timeline(self, server: str) -> str:
        return os.path.join(self.path, "logs", server)

    def secrets(self, server: str) -> str:
        return os.path.join(self.path, "secrets", f"{server}.json")

    def data(self, server: str) -> str:
        """Where a server keeps files of its own, such as the notes."""
        return os.path.join(self.path, "data", server)
