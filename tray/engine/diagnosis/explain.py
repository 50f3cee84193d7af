"""From the facts of a failure to its diagnosis."""

from tray.control.status import Diagnosis
from tray.engine.diagnosis.facts import Facts


def explain(facts: Facts) -> Diagnosis:
    """May look at files and run programs: use a thread."""
    # Most engines never see a failure, and should not pay for the rules when they start.
    from tray.engine.diagnosis.wording import diagnose

    return diagnose(facts)
