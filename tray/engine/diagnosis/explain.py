"""From the facts of a failure to its diagnosis."""

from tray.control.status import Diagnosis, Mend, MendKind
from tray.engine.diagnosis.facts import Facts

EVIDENCE_LINES = 8


def explain(facts: Facts) -> Diagnosis:
    """May look at files and run programs: use a thread."""
    if facts.error:
        sentence = f"It could not be started: {facts.error}"
    elif facts.refused is not None:
        sentence = f"It refused to open a connection: {facts.refused}"
    elif facts.silent_seconds:
        sentence = f"It has not answered for {facts.silent_seconds} seconds."
    elif facts.crashes:
        sentence = f"It crashed {facts.crashes} times in a row, so MCP Tray has stopped trying."
    else:
        sentence = f"It {facts.exit} before it answered."
    evidence = facts.lines[-EVIDENCE_LINES:]
    return Diagnosis("unknown", sentence, evidence, (Mend(MendKind.RETRY, "Try again"),))
