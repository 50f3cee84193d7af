"""The state of the servers, as every view shows it."""

import enum

import msgspec

from tray.catalog.definition import Definition


class State(enum.StrEnum):
    OFF = "off"
    #: Switched on, with no process because no client is using it.
    READY = "ready"
    #: A process exists and has not answered yet.
    STARTING = "starting"
    #: A client's process has answered.
    RUNNING = "running"
    #: It crashed, and is about to be started again.
    RESTARTING = "restarting"
    FAILED = "failed"


class MendKind(enum.StrEnum):
    """What the button under a diagnosis does. `Mend.value` is named with each."""

    RETRY = "retry"
    #: Open the web page `value`.
    OPEN_PAGE = "open-page"
    #: Ask for a file, which replaces the command or argument `value`.
    LOCATE = "locate"
    #: Ask for the working folder.
    CHOOSE_FOLDER = "choose-folder"
    #: Ask for the variable `value`, and store it as a secret.
    ENTER_SECRET = "enter-secret"
    #: Save `Mend.definition`.
    REDEFINE = "redefine"
    #: Make the file `value` executable.
    ALLOW_RUNNING = "allow-running"
    #: Open the server's settings.
    EDIT = "edit"
    #: Send `SignIn`, which opens the browser.
    SIGN_IN = "sign-in"


class Mend(msgspec.Struct, frozen=True):
    kind: MendKind
    label: str
    value: str = ""
    definition: Definition | None = None


class Diagnosis(msgspec.Struct, frozen=True):
    #: The id of the rule that fitted.
    kind: str
    sentence: str
    #: The server's own lines that the sentence rests on.
    evidence: tuple[str, ...] = ()
    mends: tuple[Mend, ...] = ()


class Use(msgspec.Struct, frozen=True):
    """One client's connection to a server."""

    #: The client's name for itself in the protocol, such as "claude-ai". Empty until it speaks.
    client: str
    #: For people: "Claude Desktop".
    title: str
    state: State
    pid: int | None = None
    #: The client ignores `list_changed`, and the tools are no longer those that it was shown.
    must_reopen: bool = False
    #: The client's working folder.
    folder: str = ""


class ToolSummary(msgspec.Struct, frozen=True):
    #: Those that clients are shown, and an estimate of what they cost in a model's context.
    shown: int = 0
    tokens: int = 0
    #: Changes that the user has not looked at.
    changes: int = 0
    #: Differs whenever the modes or the changes do.
    revision: int = 0


class ServerStatus(msgspec.Struct, frozen=True):
    definition: Definition
    state: State
    uses: tuple[Use, ...] = ()
    #: Every process of this server that we started, our own check included.
    pids: tuple[int, ...] = ()
    #: Why it failed, or why it is slow to start.
    diagnosis: Diagnosis | None = None
    #: Seconds since the epoch at which the oldest running process first answered.
    up_since: float | None = None
    restarts: int = 0
    #: None until the server has listed its tools.
    tool_count: int | None = None
    #: There was no keychain, so its secrets are in a file that only this user can read.
    secrets_in_file: bool = False
    tools: ToolSummary = ToolSummary()
    #: Of a server at a web address: we hold a sign-in for it.
    is_signed_in: bool = False

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def clients(self) -> list[str]:
        return list(dict.fromkeys(use.title for use in self.uses))

    @property
    def summary(self) -> str:
        """The one line of state that the sidebar, the menu and `list` show."""
        if self.state is State.RUNNING:
            return f"In use by {spoken_list(self.clients)}"
        return _WORDS[self.state]


_WORDS = {
    State.OFF: "Off",
    State.READY: "Ready",
    State.STARTING: "Starting…",
    State.RESTARTING: "Restarting…",
    State.FAILED: "Not working",
}


class Question(msgspec.Struct, frozen=True):
    """A call that waits for the user's word."""

    number: int
    server: str
    #: The client's title.
    client: str
    tool: str
    #: Indented JSON, with secrets masked.
    arguments: str
    #: Seconds since the epoch at which it is refused.
    deadline: float


class Snapshot(msgspec.Struct, frozen=True):
    servers: tuple[ServerStatus, ...] = ()
    #: Sentences about our own state: a damaged file, a full disk.
    problems: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    is_paused: bool = False
    #: The URL of each server whose own address is on.
    addresses: dict[str, str] = {}
    is_port_taken: bool = False


class Usage(msgspec.Struct, frozen=True):
    """Of a server's whole process trees."""

    processes: int
    memory_bytes: int
    #: Of one core.
    cpu_percent: float


def spoken_list(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
