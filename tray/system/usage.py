"""What process trees use: memory, CPU time and network sockets."""

import contextlib
from collections.abc import Iterable

import psutil


def measure(roots: Iterable[int]) -> dict[int, tuple[int, float]]:
    """Resident bytes and CPU seconds, by id, of these processes and their descendants."""
    found = {}
    for root in roots:
        for process in _tree(root):
            with contextlib.suppress(psutil.Error):
                found[process.pid] = (process.memory_info().rss, sum(process.cpu_times()[:2]))
    return found


def holds_network_socket(root: int) -> bool | None:
    """None if it has gone. One that we may not look at counts as holding one."""
    tree = _tree(root)
    for process in tree:
        try:
            sockets = process.net_connections("inet")
            # On Windows asyncio wakes itself through two sockets that are each other's end.
            own_ends = {each.laddr for each in sockets}
            if any(each.raddr not in own_ends for each in sockets):
                return True
        except (psutil.AccessDenied, RuntimeError):  # The second: Windows would not say.
            return True
        except psutil.NoSuchProcess:
            continue
    return False if tree else None


def _tree(root: int) -> list[psutil.Process]:
    try:
        leader = psutil.Process(root)
        return [leader, *leader.children(recursive=True)]
    except psutil.Error:
        return []
