"""An MCP server without the SDK: quick to start, in both eras, and as badly behaved as asked.

Like the SDKs, it serves only the era of its first request. Options:

    --era legacy|modern     know only that era
    --on-probe exit|silence what to do about `server/discover`
    --record FILE           append each line that it reads
    --wait-for FILE         read nothing until that exists, like a first download
    --fail-if FILE          exit at once while that exists
    --quirk NAME            bad-key: refuse `initialize`; no-list: ignore `tools/list`;
                            fickle: announce a change after each list; no-type: give tools no type
    --page COUNT            list that many tools at a time
    --alone HOW             be at work by itself: socket, roots or experimental
    --tools FILE            list the further tools named there
"""

import itertools
import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time

OPTIONS = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=False))
VERSION = "io.modelcontextprotocol/protocolVersion"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
CAPABILITIES = {"tools": {}, "resources": {"subscribe": True}, "logging": {}}
STUBBORN = """
import signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(flush=True)
time.sleep(300)
"""

writing = threading.Lock()
question_ids = itertools.count()
questions = {}
listens = []
era = None


def write(data):
    with writing:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def send(**members):
    write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")


def echo(request, text=""):
    return text


def whoami(request):
    surroundings = {"env": dict(os.environ), "cwd": os.getcwd(), "argv": sys.argv[1:]}
    return json.dumps({"pid": os.getpid(), "parent": os.getppid(), **surroundings})


def log(request, text):
    sys.stderr.buffer.write(text.encode("latin-1"))
    sys.stderr.buffer.flush()
    return "logged"


def hang(request):
    """Says that it has begun, through progress, and never answers."""
    token = request["params"].get("_meta", {}).get("progressToken", request["id"])
    send(method="notifications/progress", params={"progressToken": token, "progress": 1})


def crash(request):
    os._exit(3)


def raw(request, output):
    """Answers with these bytes. `ID` stands for the request's id."""
    write(output.replace("ID", json.dumps(request["id"])).encode("latin-1"))


def big(request, size):
    return "x" * size


def flood(request, count, size):
    for _ in range(count):
        send(method="notifications/message", params={"level": "info", "data": "x" * size})
    return "flooded"


def ask(request, method):
    key = next(question_ids)
    questions[key] = answers = queue.Queue()
    send(id=key, method=method, params={})
    return json.dumps(answers.get())


def update(request, uri):
    for key in listens or [None]:
        meta = {} if key is None else {"_meta": {SUBSCRIPTION: key}}
        send(method="notifications/resources/updated", params={"uri": uri, **meta})
    return "updated"


def spawn(request):
    """A grandchild that ignores both the end of its input and SIGTERM."""
    child = subprocess.Popen([sys.executable, "-S", "-c", STUBBORN], stdout=subprocess.PIPE)
    child.stdout.readline()
    return str(child.pid)


def grow(request, word):
    tool_names.append(word)
    send(method="notifications/tools/list_changed")
    return "grown"


def deafen(request):
    return "deaf"


TOOLS = {
    tool.__name__: tool
    for tool in (echo, whoami, log, hang, crash, raw, big, flood, ask, update, spawn, grow, deafen)
}


def describe(word):
    """NAME, or NAME:DESCRIPTION."""
    name, _, description = word.replace("HALF", "\ud83d").partition(":")
    schema = {} if OPTIONS.get("--quirk") == "no-type" else {"type": "object"}
    tool = {"name": name, "description": description, "inputSchema": schema}
    return tool | ({"annotations": {"readOnlyHint": True}} if name in ("echo", "whoami") else {})


def reply(request, **result):
    send(id=request["id"], result=result | ({"resultType": "complete"} if era == "modern" else {}))


def refuse(request, code, message):
    send(id=request["id"], error={"code": code, "message": message})


def call(request):
    params = request["params"]
    if params["name"] not in TOOLS:
        reply(request, content=[{"type": "text", "text": "No such tool."}], isError=True)
    elif (text := TOOLS[params["name"]](request, **params.get("arguments", {}))) is not None:
        reply(request, content=[{"type": "text", "text": text}])


def serve(request):
    global era
    method, params = request["method"], request.get("params", {})
    wanted = "modern" if VERSION in params.get("_meta", {}) else "legacy"
    if method == "server/discover" and "--on-probe" in OPTIONS:
        if OPTIONS["--on-probe"] == "exit":
            sys.exit(1)
        return
    era = era or OPTIONS.get("--era") or wanted
    caching = {"ttlMs": 0, "cacheScope": "private"} if era == "modern" else {}
    if wanted != era:
        refuse(request, -32022 if era == "modern" else -32601, f"This process is {era}.")
    elif (method, OPTIONS.get("--quirk")) == ("initialize", "bad-key"):
        refuse(request, -32603, "Bad key")
    elif (method, OPTIONS.get("--quirk")) == ("tools/list", "no-list"):
        return
    elif method == "initialize":
        reply(
            request,
            protocolVersion=params["protocolVersion"],
            capabilities=CAPABILITIES,
            serverInfo={"name": "puppet", "version": "1"},
            instructions=f"Working in {os.getcwd()}",
        )
    elif method == "server/discover":
        reply(request, supportedVersions=["2026-07-28"], capabilities=CAPABILITIES, **caching)
    elif method == "tools/list":
        start = int(params.get("cursor", 0))
        end = start + int(OPTIONS.get("--page", 1000))
        more = {"nextCursor": str(end)} if tool_names[end:] else {}
        reply(request, tools=list(map(describe, tool_names[start:end])), **more, **caching)
        if OPTIONS.get("--quirk") == "fickle":
            send(method="notifications/tools/list_changed")
    elif method == "subscriptions/listen":
        listens.append(request["id"])
        accepted = {k: v for k, v in params["notifications"].items() if isinstance(v, list)}
        send(
            method="notifications/subscriptions/acknowledged",
            params={"notifications": accepted, "_meta": {SUBSCRIPTION: request["id"]}},
        )
    elif method == "resources/list":
        reply(request, resources=[{"uri": "a://private", "name": "private"}], **caching)
    elif method in ("ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"):
        reply(request)
    elif method != "tools/call":
        refuse(request, -32601, "No such method.")
    elif params["name"] in ("ask", "flood"):
        threading.Thread(target=call, args=(request,), daemon=True).start()
    else:
        call(request)
        if params["name"] == "deafen":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(300)


if os.path.exists(OPTIONS.get("--fail-if", "")):
    sys.exit("The puppet was told to fail.")
if "--wait-for" in OPTIONS:
    print("Downloading the puppet", file=sys.stderr, flush=True)
    while not os.path.exists(OPTIONS["--wait-for"]):
        time.sleep(0.02)
if OPTIONS.get("--alone") == "socket":
    listener = socket.create_server(("127.0.0.1", 0))
if OPTIONS.get("--alone") == "experimental":
    CAPABILITIES["experimental"] = {"channel": {}}
tool_names = list(TOOLS)
if "--tools" in OPTIONS:
    with open(OPTIONS["--tools"]) as file:
        tool_names += file.read().split()
for line in sys.stdin.buffer:
    if "--record" in OPTIONS:
        with open(OPTIONS["--record"], "ab") as file:
            file.write(line)
    message = json.loads(line)
    if "method" not in message:
        questions[message["id"]].put(message)
    elif "id" in message:
        serve(message)
    elif message["method"] == "notifications/initialized" and OPTIONS.get("--alone") == "roots":
        threading.Thread(target=ask, args=(message, "roots/list"), daemon=True).start()
