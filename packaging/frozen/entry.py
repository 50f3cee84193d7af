"""Both frozen programs start here. `-m MODULE` stands in for the Python that is not there."""

import sys

from tray.system.frozen import restore_surroundings

restore_surroundings(sys.environment_at_start, sys._MEIPASS)

match sys.argv[1:]:
    case ["-m", module, *arguments]:
        import runpy

        sys.argv[1:] = arguments
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    case _:
        from tray.__main__ import main

        sys.exit(main())
