"""What the inspector says to a server, through the SDK's client. It runs on a session's loop."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp import Client
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.uri_template import UriTemplate
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

import tray
from tray.system.errors import Refusal
from tray.ui.inspector.answers import as_sent, keep_result
from tray.ui.inspector.listing import Lists
from tray.ui.inspector.offers import Kind
from tray.ui.inspector.probe import CLIENT_NAME
from tray.ui.inspector.reports import (
    Call,
    Connected,
    Ending,
    Era,
    Job,
    Outcome,
    Progress,
    Question,
    Report,
)
from tray.ui.inspector.tasks import CANCEL_SECONDS, run_as_task
from tray.ui.inspector.transcript import Transcript
from tray.ui.inspector.transport import UNREADABLE, over_pipes

#: Questions that may wait for the user at once.
MAX_QUESTIONS = 20


class Conversation:
    def __init__(
        self,
        pipes: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        era: Era,
        transcript: Transcript,
        roots: Callable[[], tuple[str, ...]],
        report: Callable[[Report], None],
    ) -> None:
        self._era = era
        self._roots = roots
        self._report = report
        self._lists = Lists(report)
        self._hung_up = asyncio.Event()
        self._watches: dict[Call, str] = {}
        self._questions = 0
        self._client = Client(
            over_pipes(*pipes, transcript, self._hung_up.set, probed=era is not Era.LEGACY),
            # Pinning the modern version would skip discovery, and an old server would then run
            # calls that it does not understand. So it is asked, and the answer is checked.
            mode="legacy" if era is Era.LEGACY else "auto",
            client_info=types.Implementation(name=CLIENT_NAME, version=tray.__version__),
            message_handler=self._hear,
            elicitation_callback=self._elicit,
            sampling_callback=self._sample,
            list_roots_callback=self._list_roots,
            middleware=[keep_result],
            cache=None,
            validate_tool_results=False,
        )

    @property
    def _modern(self) -> bool:
        return self._client.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def hold(self) -> None:
        """Connect, and keep the lists up to date until the connection closes."""
        async with self._client as client, asyncio.TaskGroup() as group:
            if self._era is Era.MODERN and not self._modern:
                raise Refusal(
                    f"This server speaks only the older protocol ({client.protocol_version}). "
                    "Choose Automatic or Legacy."
                )
            resources = client.server_capabilities.resources
            watchable = bool(resources and resources.subscribe)
            self._report(Connected(client.protocol_version, watchable))
            tasks = [group.create_task(self._lists.follow(client, kind)) for kind in Kind]
            if self._modern:
                tasks.append(group.create_task(self._lists.listen(client)))
            await self._hung_up.wait()
            for task in tasks:
                task.cancel()

    async def perform(self, call: Call) -> Outcome:
        await self._lists.tools_listed.wait()
        jobs = {Job.RUN: self._run, Job.WATCH: self._watch, Job.COMPLETE: self._complete}
        try:
            result, remark = await jobs[call.job](call)
        except ConnectionClosedError as error:
            raise Refusal("The connection closed before the server answered.") from error
        except MCPError as error:
            if error.data == UNREADABLE:
                raise
            body = error.error.model_dump(exclude_none=True)
            return Outcome(Ending.PROTOCOL_ERROR, call.seconds, body)
        ending = Ending.TOOL_ERROR if result.get("isError") is True else Ending.DONE
        return Outcome(ending, call.seconds, result, remark)

    async def announce_roots(self) -> None:
        await self._lists.tools_listed.wait()
        if not self._modern:  # A modern server asks anew in each call.
            with contextlib.suppress(MCPError):
                await self._client.session.send_notification(types.RootsListChangedNotification())

    async def _run(self, call: Call) -> tuple[dict[str, Any], str]:
        async def progressed(progress: float, total: float | None, message: str | None) -> None:
            call.progress = Progress(progress, total, message or "")

        client, offer = self._client, call.offer
        call.started = time.monotonic()
        if offer.kind is Kind.PROMPT:
            return await as_sent(client.get_prompt(offer.name, call.arguments))
        if offer.kind is not Kind.TOOL:
            return await as_sent(client.read_resource(_address(call)))
        # The page may have been showing what the server listed on an earlier day.
        listed = self._lists.latest[Kind.TOOL].offers
        tool = next((each for each in listed if each.name == offer.name), offer)
        if tool.destructive and not offer.destructive:
            raise Refusal("This was not sent: the server now marks the tool as destructive.")
        if tool.needs_task and not self._modern:
            return await run_as_task(client, call)
        return await as_sent(
            client.call_tool(offer.name, call.arguments, progress_callback=progressed)
        )

    async def _complete(self, call: Call) -> tuple[dict[str, Any], str]:
        if not self._client.server_capabilities.completions:
            return {}, ""
        reference = (
            types.PromptReference(name=call.offer.name)
            if call.offer.kind is Kind.PROMPT
            else types.ResourceTemplateReference(uri=call.offer.name)
        )
        others = {name: text for name, text in call.arguments.items() if isinstance(text, str)}
        typed = {"name": call.argument, "value": others.pop(call.argument, "")}
        return await as_sent(self._client.complete(reference, typed, others))

    async def _watch(self, call: Call) -> tuple[dict[str, Any], str]:
        """Until it is cancelled. Its progress counts the changes."""
        self._watches[call] = uri = _address(call)
        try:
            await (self._listen if self._modern else self._subscribe)(call, uri)
        finally:
            del self._watches[call]
        return {}, "The server has ended the subscription."

    async def _listen(self, call: Call, uri: str) -> None:
        with contextlib.suppress(SubscriptionLost):
            async with self._client.listen(resource_subscriptions=[uri]) as changes:
                if not changes.honored.resource_subscriptions:
                    raise Refusal("The server does not announce changes to this resource.")
                call.progress = Progress(0, None, "")
                async for _ in changes:
                    _count_change(call)

    async def _subscribe(self, call: Call, uri: str) -> None:
        def ask(request: types.Request[Any, Any]) -> Awaitable[object]:
            return self._client.session.send_request(request, types.EmptyResult)

        await ask(types.SubscribeRequest(params=types.SubscribeRequestParams(uri=uri)))
        call.progress = call.progress or Progress(0, None, "")
        try:
            await self._hung_up.wait()
        except asyncio.CancelledError:
            if list(self._watches.values()).count(uri) == 1:
                stop = types.UnsubscribeRequest(params=types.UnsubscribeRequestParams(uri=uri))
                with contextlib.suppress(MCPError, RuntimeError, TimeoutError):
                    await asyncio.wait_for(ask(stop), CANCEL_SECONDS)
            raise

    async def _hear(self, message: object) -> None:
        self._lists.hear(message)
        if isinstance(message, types.ResourceUpdatedNotification) and not self._modern:
            for call, uri in self._watches.items():
                # An update may name a part of the resource that is watched.
                if f"{message.params.uri}/".startswith(f"{uri.rstrip('/')}/"):
                    _count_change(call)

    async def _ask_user(self, params: types.RequestParams) -> dict[str, Any] | None:
        if self._questions >= MAX_QUESTIONS:
            return None
        question = Question(params.model_dump(by_alias=True, mode="json", exclude_none=True))
        self._questions += 1
        try:
            self._report(question)
            return await asyncio.wrap_future(question.answer)
        finally:
            self._questions -= 1

    async def _elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        answer = await self._ask_user(params)
        return types.ElicitResult.model_validate(answer or {"action": "cancel"})

    async def _sample(
        self, context: object, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.ErrorData:
        if answer := await self._ask_user(params):
            return types.CreateMessageResult.model_validate(answer)
        return types.ErrorData(code=-1, message="The user declined the sampling request.")

    async def _list_roots(self, context: object) -> types.ListRootsResult:
        roots = [{"uri": path.as_uri(), "name": path.name} for path in map(Path, self._roots())]
        return types.ListRootsResult.model_validate({"roots": roots})


def _address(call: Call) -> str:
    if call.offer.kind is Kind.RESOURCE:
        return call.offer.name
    values = {
        name: list(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in call.arguments.items()
    }
    return UriTemplate.parse(call.offer.name).expand(values)


def _count_change(call: Call) -> None:
    before = call.progress.done if call.progress else 0
    call.progress = Progress((before or 0) + 1, None, time.strftime("%X"))
