"""The entry point. The connector and the window go straight through, without the parser."""

import sys

from tray.system.home import Home


def main() -> int:
    match sys.argv[1:]:
        case ["connect", server, "--home", home] if server[:1].isalnum():
            return _connect(Home(home), server)
        case ["engine", "--home", home]:
            from tray.system.daemon import detach

            detach()
            from tray.engine.main import serve

            return serve(Home(home))
        case []:
            return _open_window(Home())
        case ["--home", home] if not home.startswith("-"):
            return _open_window(Home(home))
        case ["--home", home, "--login"]:
            return _open_window(Home(home), at_login=True)
        case arguments:
            from tray.cli.main import run_command

            return run_command(arguments, open_window=_open_window, connect=_connect)


def _open_window(home: Home, at_login: bool = False) -> int:
    import gc

    gc.disable()  # The imports make many objects, and no garbage.
    from tray.ui.app import run

    gc.freeze()
    gc.enable()
    return run(home, at_login)


def _connect(home: Home, server: str) -> int:
    from tray.connector.bridge import run

    return run(home, server)


if __name__ == "__main__":
    sys.exit(main())
