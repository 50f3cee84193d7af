"""The inspector's first request, sent while the SDK is still being imported.

The engine starts a server on a client's first message. When the SDK then probes for the era, the
transport holds that request back and hands it the answer to this one.
"""

import tray
from tray.protocol import eras, messages

ID = "probe"
CLIENT_NAME = "mcp-tray-inspector"
#: What the SDK declares for the callbacks that the conversation gives it.
CAPABILITIES = {
    "elicitation": {"form": {}, "url": {}},
    "sampling": {},
    "roots": {"listChanged": True},
}


def line() -> bytes:
    identity = {
        eras.VERSION_KEY: eras.MODERN_VERSION,
        eras.CAPABILITIES_KEY: CAPABILITIES,
        eras.CLIENT_KEY: {"name": CLIENT_NAME, "version": tray.__version__},
    }
    return messages.request(ID, eras.DISCOVER, {"_meta": identity}).line
