"""The official conformance suite on one server: over the SDK's own HTTP, and through our address.

    python -m tests.benchmarks.conformance SERVER.py [--suite DIR] [--output DIR] [REVISION …]

SERVER.py is `examples/servers/everything-server/mcp_everything_server/server.py` from the Python
SDK's repository. npm installs the suite into `--suite`, or into a scratch folder. Linux and macOS
only. The status is 1 if a check passes one way and fails the other.
"""

import argparse
import collections
import contextlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.benchmarks.scratch import scratch_app
from tests.support.listening import serving
from tray.engine.address.port import HOST, free_port

PACKAGES = ["@modelcontextprotocol/conformance@0.2.0-alpha.12", "node@22"]
REVISIONS = ["2025-11-25", "2026-07-28"]
SUITE_SECONDS = 900
ON_STDIO = "import runpy, sys; runpy.run_path(sys.argv[1])['mcp'].run()"
# The suite cannot send a header of our choosing, so this adds the token. Both ways go through it.
FORWARDER = """
const http = require("http"), [host, from, port, added] = process.argv.slice(1);
http.createServer({requireHostHeader: false}, (asked, reply) => {
  const headers = [...asked.rawHeaders, ...Object.entries(JSON.parse(added)).flat()];
  const options = {host, port, headers, method: asked.method, path: asked.url, agent: false};
  const onward = http.request(options, answer => {
    reply.writeHead(answer.statusCode, answer.rawHeaders).flushHeaders();
    answer.on("error", () => reply.destroy()).pipe(reply);
  });
  onward.on("error", () => reply.destroy());
  reply.on("close", () => onward.destroy());
  asked.pipe(onward);
}).listen(from, host);
"""


def run_suite(programs, entry, revision, output):
    """How often each check had each status, by scenario and check."""
    url, port, node = urlsplit(entry["url"]), free_port(), programs / "node"
    forwarder = [
        node,
        "-e",
        FORWARDER,
        HOST,
        str(port),
        str(url.port),
        json.dumps(entry["headers"]),
    ]
    command = [node, programs / "conformance", "server", "--url", f"http://{HOST}:{port}{url.path}"]
    with serving(forwarder, port):
        command += ["--requirements", revision, "-o", output]
        subprocess.run(command, capture_output=True, timeout=SUITE_SECONDS)
    checks = collections.defaultdict(collections.Counter)
    for file in output.glob("*/checks.json"):
        scenario = re.sub(r"-\d{4}-\d\d-\d\dT.*", "", file.parent.name)
        for check in json.loads(file.read_text()):
            checks[scenario, check["id"]][check["status"]] += 1
    assert checks, "the suite ran no check"
    return checks


def compare(revision, results):
    """Whether the two ways fail alike."""
    for way, checks in results.items():
        total = sum(checks.values(), collections.Counter())
        print(f"{revision}, {way}: {dict(sorted(total.items()))}")
    theirs, ours = results.values()
    for key in sorted(theirs.keys() | ours.keys()):
        if theirs[key] != ours[key]:
            print(f"  {' '.join(key)}: SDK {dict(theirs[key])}, ours {dict(ours[key])}")
    return all(theirs[key]["FAILURE"] == ours[key]["FAILURE"] for key in list(ours))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", type=Path)
    parser.add_argument("--suite", type=Path, metavar="DIR")
    parser.add_argument("--output", type=Path, metavar="DIR", help="a new folder for each check")
    parser.add_argument("revisions", nargs="*", metavar="REVISION")
    args = parser.parse_intermixed_args()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        suite, server = (args.suite or scratch / "suite").resolve(), args.server.resolve()
        programs = suite / "node_modules" / ".bin"
        if not programs.exists():  # Before the environment is cleaned of npm's settings.
            subprocess.run(["npm", "install", "--silent", "--prefix", suite, *PACKAGES], check=True)
        app = stack.enter_context(scratch_app())
        app.add("fixture", sys.executable, "-c", ON_STDIO, server)
        port = free_port()
        stack.enter_context(serving([sys.executable, server, "--port", str(port)], port))
        entries = {
            "SDK": {"url": f"http://{HOST}:{port}/mcp", "headers": {}},
            "ours": json.loads(app.run("url", "fixture").stdout),
        }
        verdicts = []
        for revision in args.revisions or REVISIONS:
            output = (args.output or scratch) / revision
            results = {
                way: run_suite(programs, entry, revision, output / way)
                for way, entry in entries.items()
            }
            verdicts.append(compare(revision, results))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
