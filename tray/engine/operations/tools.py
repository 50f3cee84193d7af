"""Choosing what each tool may do, and answering for the calls that ask."""

from tray.catalog.tool_rules import Mode, ToolRules
from tray.control import tools as requests
from tray.engine.caller import Caller, operation
from tray.engine.server import Server
from tray.engine.tool_control import allow_only_reading
from tray.system.errors import Refusal


async def _with_tools_known(caller: Caller, name: str) -> Server:
    """If it has never listed them, and is on, have it do so."""
    server = caller.engine.server(name)
    if not server.tools.rules.have_list and server.definition.enabled:
        server.begin_check(caller.origin)
        await server.settled()
    return server


@operation
async def list_tools(caller: Caller, request: requests.ListTools) -> requests.Tools:
    server = caller.engine.server(request.name)
    return server.tools.report(server.seen.calls)


@operation
async def set_tool(caller: Caller, request: requests.SetTool) -> None:
    server = await _with_tools_known(caller, request.name)
    known = {*server.tools.listed(), *server.tools.rules.seen}
    # A slip of the keyboard would leave the real tool allowed.
    if server.tools.rules.have_list and request.tool not in known:
        names = ", ".join(sorted(known)) or "none"
        raise Refusal(f"“{server.label}” has no tool called “{request.tool}”. It has: {names}.")
    server.tools.edit(lambda rules: rules.choose(request.tool, request.mode))
    server.journal.note(f"The tool {request.tool} was set to {request.mode}.")


@operation
async def allow_reading(caller: Caller, request: requests.AllowOnlyReading) -> None:
    server = await _with_tools_known(caller, request.name)
    if not server.tools.rules.have_list:
        raise Refusal(f"“{server.label}” has not listed its tools yet. Switch it on first.")
    tools = {
        name: it.latest for name, it in server.tools.rules.seen.items()
    } | server.tools.listed()
    server.tools.edit(lambda rules: allow_only_reading(rules, tools))
    server.journal.note("Only the tools marked read-only are allowed now.")


@operation
async def hold_changes(caller: Caller, request: requests.HoldChanges) -> None:
    def change(rules: ToolRules) -> None:
        rules.holds_changes = request.hold

    (await _with_tools_known(caller, request.name)).tools.edit(change)


@operation
async def approve_changes(caller: Caller, request: requests.ApproveChanges) -> None:
    tools = caller.engine.server(request.name).tools
    if request.revision != tools.revision:
        raise Refusal("The tools have changed again. Look at them once more.")
    tools.edit(lambda rules: rules.approve(list(request.tools)))


@operation
async def offer_screen(caller: Caller, request: requests.OfferScreen) -> None:
    caller.engine.approvals.add_screen()
    caller.on_leaving.append(caller.engine.approvals.remove_screen)


@operation
async def answer_question(caller: Caller, request: requests.AnswerQuestion) -> None:
    approvals = caller.engine.approvals
    question = next((it for it in approvals.questions if it.number == request.number), None)
    if not question:
        raise Refusal("That call is no longer waiting.")
    settled = [question]
    tools = caller.engine.server(question.server).tools
    if request.answer == "always" and tools.rules.mode(question.tool) is Mode.ASK:
        tools.edit(lambda rules: rules.choose(question.tool, Mode.ALLOW))
        same = (question.server, question.tool)
        settled = [it for it in approvals.questions if (it.server, it.tool) == same]
    for each in settled:
        approvals.settle(
            each.number, "the user denied this call." if request.answer == "deny" else ""
        )


@operation
async def pause_all(caller: Caller, request: requests.PauseAll) -> None:
    caller.engine.approvals.pause(request.paused)
