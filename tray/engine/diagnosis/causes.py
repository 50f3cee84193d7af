"""Finding the rule that fits the facts."""

import re

from tray.catalog import web
from tray.catalog.placeholders import used_slots
from tray.engine.diagnosis.checks import Checks
from tray.engine.diagnosis.facts import Facts
from tray.engine.diagnosis.inspection import interpreter_fault, why_not_started
from tray.engine.diagnosis.last_words import last_words
from tray.engine.diagnosis.remedies import with_docker_input
from tray.engine.diagnosis.rules import Finding, Reading, finding, table
from tray.engine.launch import Launch
from tray.sources.command_line import web_option

#: Of one pattern's matches only the last few are checked, since a check may look at files.
CHECKED_MATCHES = 8
#: What `env` exits with when it cannot find the interpreter.
_NOT_FOUND = 127


def find_cause(facts: Facts, lines: list[str]) -> Finding:
    """`lines` stands for the output, or for the words of a refusal."""
    if facts.error:
        return why_not_started(facts)
    if facts.definition.url:
        return _of_web_server(facts, lines)
    if facts.trouble:
        return finding(facts.trouble.kind, **facts.trouble.values)
    launch = facts.launch or Launch((facts.definition.command,), facts.definition.env, "", False)
    tail = tuple(lines)
    if facts.silent_seconds:
        silent = finding("silent", tail, seconds=str(facts.silent_seconds))
        if option := web_option(facts.definition.args):
            silent = finding("told-to-listen", tail, option=option)
        return _match(facts, launch, lines, ("waiting",)) or silent
    if not facts.exit:
        return _match(facts, launch, lines, ("last-words",)) or finding("refused", tail)
    if facts.exit.code == _NOT_FOUND and (fault := interpreter_fault(launch)):
        return fault
    # Whatever it said last, it did not choose to be killed; nor is a clean end a crash's cause.
    spoke_last = facts.exit.code > 0 or (facts.exit.code == 0 and not facts.crashes)
    if spoke_last and (found := _match(facts, launch, lines, ("last-words", "everything"))):
        return found
    if facts.exit.code == 0 and not facts.exit.fault and not facts.crashes:
        is_deaf = with_docker_input(facts.definition, launch, {})
        return finding("docker-without-input" if is_deaf else "not-a-server", tail)
    return finding("unknown", tail, exit=str(facts.exit))


def _of_web_server(facts: Facts, lines: list[str]) -> Finding:
    definition = facts.definition
    host = web.host_of(facts.launch.url if facts.launch else definition.url)
    if facts.silent_seconds:
        return finding("url-silent", host=host, seconds=str(facts.silent_seconds))
    if not (trouble := facts.trouble):
        return finding("refused", tuple(lines))
    kind, values = trouble.kind, trouble.values | {"host": host}
    if kind == "url-key" and (keys := used_slots(definition)):
        likeliest = max(keys, key=lambda name: bool(re.search("AUTH|KEY|TOKEN", name)))
        kind, values = "url-key-refused", values | {"variable": likeliest}
    return finding(kind, trouble.evidence, **values)


def _match(
    facts: Facts, launch: Launch, lines: list[str], readings: tuple[Reading, ...]
) -> Finding | None:
    output = "\n".join(lines)
    ending = "\n".join(last_words(lines, was_up=facts.crashes > 0))
    checks = Checks(facts.definition, launch, ending, output)
    for rule in table().rules:
        if rule.reads not in readings or (rule.at_start and facts.crashes):
            continue
        text = ending if rule.reads == "last-words" else output
        for pattern in rule.patterns:
            for found in list(re.finditer(pattern, text, re.MULTILINE))[::-1][:CHECKED_MATCHES]:
                values = {name: value for name, value in found.groupdict().items() if value}
                more = checks.named(rule.check)(values) if rule.check else {}
                if more is not None:
                    return Finding(rule, values | more, _lines_of(found))
    return None


def _lines_of(found: re.Match[str]) -> tuple[str, ...]:
    text = found.string
    start = text.rfind("\n", 0, found.start()) + 1
    rest = text[found.end() :].partition("\n")[0]
    return tuple((text[start : found.end()] + rest).split("\n"))
