"""From the rule that fits to the sentence, the evidence and the buttons."""

import contextlib

from tray.control.status import Diagnosis, Mend, MendKind
from tray.engine.diagnosis.causes import find_cause
from tray.engine.diagnosis.facts import Facts
from tray.engine.diagnosis.last_words import plain
from tray.engine.diagnosis.privacy import masker
from tray.engine.diagnosis.remedies import REMEDIES
from tray.engine.diagnosis.rules import Finding, Offer, Values, finding
from tray.protocol.messages import printable

EVIDENCE_LINES = 8
#: A refusal's text is a whole message, which may be megabytes long.
REFUSAL_CHARACTERS = 32 << 10
_LABELS = {
    MendKind.RETRY: "Try again",
    MendKind.EDIT: "Edit settings…",
    MendKind.LOCATE: "Locate…",
    MendKind.CHOOSE_FOLDER: "Choose a folder…",
}


def diagnose(facts: Facts) -> Diagnosis:
    masked = masker(facts)

    def shown(text: str) -> str:
        return printable(" ".join(plain(masked(text).splitlines())))

    lines = [masked(line) for line in facts.lines]
    # Without a launch we do not know the secrets' values, so a refusal could not be masked.
    if facts.refused and (facts.launch or not facts.definition.secrets):
        lines = masked(facts.refused)[:REFUSAL_CHARACTERS].splitlines()
    found = find_cause(facts, plain(lines))
    sentence = found.rule.sentence.format_map({k: shown(v) for k, v in found.values.items()})
    kind, mends = found.rule.id, _mends(facts, found)
    if facts.crashes:
        cause = sentence[0].lower() + sentence[1:]
        if kind == "unknown":
            cause, mends = f"the last time, it {facts.exit}.", ()
        loop = finding("crash-loop", crashes=str(facts.crashes), cause=cause)
        kind, sentence = loop.rule.id, loop.rule.sentence.format_map(loop.values)
        mends += tuple(mend for mend in _mends(facts, loop) if mend not in mends)
    evidence = tuple(shown(line) for line in _gist(found.evidence))
    return Diagnosis(kind, sentence, evidence, mends)


def _gist(lines: tuple[str, ...]) -> list[str]:
    """A stack would bury the error. Of Python's, the last frame says where it happened."""
    frames = [number for number, line in enumerate(lines) if line.startswith('  File "')]
    rest = lines[max(frames, default=0) :]
    return [line for line in rest if not line.startswith("    at ")][-EVIDENCE_LINES:]


def _mends(facts: Facts, found: Finding) -> tuple[Mend, ...]:
    mends = (_mend(facts, offer, found.values) for offer in found.rule.mends)
    return tuple(mend for mend in mends if mend)


def _mend(facts: Facts, offer: Offer, values: Values) -> Mend | None:
    label = value = None
    with contextlib.suppress(KeyError):  # It needs something that was not found.
        label = (offer.label or _LABELS[offer.kind]).format_map(values)
        value = offer.value.format_map(values)
    if label is None or value is None:
        return None
    if offer.kind is not MendKind.REDEFINE:
        return Mend(offer.kind, label, value)
    mended = REMEDIES[value](facts.definition, facts.launch, values) if facts.launch else None
    return Mend(offer.kind, label, definition=mended) if mended else None
