"""The memory and CPU time of process trees."""

import contextlib
from collections.abc import Iterable

import psutil


def measure(roots: Iterable[int]) -> dict[int, tuple[int, float]]:
    """Resident bytes and CPU seconds, by id, of these processes and their descendants."""
    found = {}
    for root in roots:
        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(root)
            for process in [leader, *leader.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    found[process.pid] = (process.memory_info().rss, sum(process.cpu_times()[:2]))
    return found
