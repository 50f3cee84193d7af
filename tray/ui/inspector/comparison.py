"""How two calls differ."""

import difflib

from tray.ui.inspector.reports import Call
from tray.ui.inspector.values import written

#: Of each call. The cost grows with the square.
MAX_LINES = 2000
MAX_LINE = 500


def compare(older: Call, newer: Call) -> str:
    def lines(call: Call) -> list[str]:
        whole = {
            call.offer.kind: call.offer.name,
            "arguments": call.arguments,
            "answer": call.outcome and call.outcome.body,
        }
        return written(whole, 2).split("\n")

    before, after = lines(older), lines(newer)
    if before == after:
        return "The arguments and the answers are the same."
    # It opens with two file names and the first place, which mean nothing here.
    diff = list(difflib.unified_diff(before[:MAX_LINES], after[:MAX_LINES], lineterm=""))[3:]
    shown = ["…" if line.startswith("@@") else line[:MAX_LINE] for line in diff]
    if max(len(before), len(after)) > MAX_LINES:
        shown.append(f"The calls differ. Only their first {MAX_LINES:,} lines are compared.")
    return "\n".join(shown)
