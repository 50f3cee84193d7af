"""Running a server's program once, to its end, for something other than serving a client."""

import asyncio

from tray.engine.launch import Launch
from tray.system.errors import Refusal
from tray.system.tree import Tree

#: Many times what an import of the largest file takes.
ERRAND_SECONDS = 3600
OUTPUT_BYTES = 1 << 30
SENTENCE_BYTES = 4096


class _Errand(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.remarks = b""
        self.over = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.remarks = (self.remarks + data)[-SENTENCE_BYTES:]
        elif len(self.output) <= OUTPUT_BYTES:
            self.output += data
        else:
            self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.over.set()


async def run_errand(launch: Launch, *arguments: str) -> tuple[bytes, str]:
    """Its standard output, and the last line of its standard error. If it fails, that is why."""
    errand, tree = _Errand(), Tree()
    transport = None
    try:
        argv = (*launch.argv, *arguments)
        transport = await tree.spawn(lambda: errand, argv, launch.env, launch.cwd)
        tree.release_input()
        await asyncio.wait_for(errand.over.wait(), ERRAND_SECONDS)
    except TimeoutError as error:
        raise Refusal(f"It was stopped after {ERRAND_SECONDS // 60} minutes.") from error
    except OSError as error:
        raise Refusal(f"Its program cannot be started: {error.strerror}.") from error
    finally:
        tree.kill()
        if transport:
            transport.close()
    if len(errand.output) > OUTPUT_BYTES:
        raise Refusal(f"The file would be larger than {OUTPUT_BYTES >> 30} GiB.")
    sentence = errand.remarks.decode(errors="replace").strip().rpartition("\n")[2]
    if transport.get_returncode() != 0:
        raise Refusal(sentence or "Its program ended before it was done.")
    return bytes(errand.output), sentence
