"""Clients call without pause while servers, connectors and the engine are killed at random.

    python -m tests.benchmarks.soak [--seconds 120] [--seed 1]

Two of the clients go by HTTP: to a server whose web address is the first one's own address.
The engine is spared for the last third, which is where its growth is measured.
"""

import argparse
import collections
import contextlib
import json
import queue
import random
import sys
import threading
import time
from pathlib import Path

import psutil

from tests.benchmarks.scratch import scratch_app
from tests.support.app import PUPPET, eventually, is_gone
from tests.support.web import add_url
from tests.support.wire import WireClient, is_failure, text_of
from tray.control.servers import RestartServer, SwitchServer
from tray.system.errors import Refusal
from tray.system.program import connector_command

CLIENTS, OVER_HTTP = 8, 2
MIB = 1 << 20


class Caller(threading.Thread):
    def __init__(self, app, number, deadline):
        super().__init__()
        self.app, self.number, self.deadline = app, number, deadline
        self.counts = collections.Counter()
        self.grandchildren = []
        self.should_leave = False

    def run(self):
        command = connector_command(self.app.home, "web" if self.number < OVER_HTTP else "puppet")
        while time.monotonic() < self.deadline:
            self.should_leave = False
            with WireClient(command, era=("legacy", "modern")[self.number % 2]) as client:
                while time.monotonic() < self.deadline and not self.should_leave:
                    self.burst(client)

    def burst(self, client):
        sent = {}
        for _ in range(5):
            self.counts["calls"] += 1
            token = f"{self.number}-{self.counts['calls']}"
            sent[client.send_call("echo", text=token)] = token
        if self.counts["calls"] % 500 == 0:
            answer = client.answer(client.send_call("spawn"))
            self.grandchildren += [] if is_failure(answer) else [int(text_of(answer))]
        for key, token in sent.items():
            try:
                answer = client.answer(key)
            except queue.Empty:
                self.counts["lost answers"] += 1
                continue
            self.counts["answered with an error"] += is_failure(answer)
            self.counts["wrong answers"] += not is_failure(answer) and text_of(answer) != token
        self.counts["extra answers"] += sum("id" in message for message in client.inbox)
        client.inbox.clear()
        client.lines.clear()
        time.sleep(0.01)


def strike(app, callers, chance, spare_engine):
    fault = chance.choice(["server"] * 5 + ["connector", "switch", "restart", "engine"])
    with contextlib.suppress(psutil.Error, Refusal, IndexError, ValueError):
        if fault == "server":
            psutil.Process(chance.choice(app.status("puppet").pids)).kill()
        elif fault == "connector":
            chance.choice(callers).should_leave = True  # Its client ends it with SIGKILL.
        elif fault == "switch":
            app.ask(SwitchServer("puppet", on=False))
            app.ask(SwitchServer("puppet", on=True))
        elif fault == "restart":
            app.ask(RestartServer("puppet"))
        elif spare_engine:
            return "nothing"
        else:
            app.engine().kill()
    return fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    faults = collections.Counter()
    with scratch_app() as app:
        record = Path.home() / "record"
        app.add("puppet", *PUPPET, "--record", record)
        idle_descriptors = app.engine().num_fds()
        add_url(app, **json.loads(app.run("url", "puppet").stdout))
        deadline = time.monotonic() + args.seconds
        callers = [Caller(app, number, deadline) for number in range(CLIENTS)]
        for caller in callers:
            caller.start()
        memory = []
        while (left := deadline - time.monotonic()) > 1:
            time.sleep(chance.uniform(0.05, 0.6))
            faults[strike(app, callers, chance, spare_engine=left < args.seconds / 3)] += 1
            if left < args.seconds / 4:
                memory.append(app.engine().memory_info().rss / MIB)
        for caller in callers:
            caller.join()
        app.run("url", "puppet", "--off")
        eventually(lambda: not app.status("puppet").pids)
        time.sleep(1)

        counts = sum((caller.counts for caller in callers), collections.Counter())
        seen = [json.loads(it) for it in record.read_bytes().splitlines() if b'"echo"' in it]
        tokens = [it["params"]["arguments"]["text"] for it in seen]
        puppets = [
            it
            for it in psutil.process_iter(["cmdline"])
            if str(record) in (it.info["cmdline"] or ())
        ]
        grandchildren = [pid for caller in callers for pid in caller.grandchildren]
        bad = {
            **{name: counts[name] for name in ("lost answers", "wrong answers", "extra answers")},
            "repeated calls": len(tokens) - len(set(tokens)),
            "leftover processes": len(puppets) + sum(not is_gone(pid) for pid in grandchildren),
            "leftover descriptors": max(0, app.engine().num_fds() - idle_descriptors),
        }
    del faults["nothing"]
    print(f"faults: {dict(faults)}")
    print(f"calls: {counts['calls']}, answered with an error: {counts['answered with an error']}")
    print(f"of those, over HTTP: {sum(it.counts['calls'] for it in callers[:OVER_HTTP])}")
    print(f"engine memory over the last quarter: {memory[0]:.1f} to {memory[-1]:.1f} MiB")
    for name, count in bad.items():
        print(f"{name}: {count}")
    return any(bad.values())


if __name__ == "__main__":
    sys.exit(main())
