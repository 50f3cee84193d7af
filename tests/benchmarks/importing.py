"""Many of Claude Code's per-project lists in one large file.

python -m tests.benchmarks.importing [LISTS...]
"""

import json
import sys
import time
from pathlib import Path

from tests.benchmarks.scratch import scratch_app
from tray.control.client import Control

#: Of what else Claude Code keeps about a project.
PROJECT = {"history": [{"display": "Tidy the parser. " * 12, "pasted": {}}] * 80}


def measure(lists):
    with scratch_app() as app, Control(app.home):
        projects = {}
        for number in range(lists):
            (folder := Path.home() / f"project{number}").mkdir()
            own = {"command": "npx", "args": ["files", str(folder)]}
            servers = {"docs": {"command": "npx", "args": ["docs"]}, f"files{number}": own}
            projects[str(folder)] = PROJECT | {"mcpServers": servers}
        file = Path.home() / ".claude.json"
        file.write_text(text := json.dumps({"projects": projects}, indent=2))
        client = ("--client", "claude-code")
        print(f"{lists} lists in {len(text) / 1e6:.1f} MB")
        for command in [
            ("import", *client),
            ("remove", "docs"),
            ("undo-remove", "docs"),
            ("restore", *client),
        ]:
            began, used = time.perf_counter(), sum(app.engine().cpu_times()[:2])
            app.run(*command)
            taken, used = time.perf_counter() - began, sum(app.engine().cpu_times()[:2]) - used
            print(f"  {command[0]:12}{taken:6.1f} s, {used:.1f} s of the engine's CPU", flush=True)
        assert json.loads(file.read_text()) == json.loads(text)


if __name__ == "__main__":
    for count in sys.argv[1:] or (50, 500):
        measure(int(count))
