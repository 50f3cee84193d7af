import tray
from tray.catalog.definition import Definition
from tray.control.status import Diagnosis, ServerStatus, State
from tray.system.home import Home
from tray.timeline.entries import Kind
from tray.timeline.writer import TimelineWriter
from tray.ui.logs.report import LINE_CHARACTERS, report


def test_a_report_has_the_facts_and_no_secret(tmp_path, user_home):
    home = Home(str(tmp_path))
    definition = Definition(
        name="db",
        command=str(user_home / "server"),
        args=("--password", "q7", "--pass=z9", "postgres://ann:sesame'1@db/x", "--port", "80"),
        env={"API_KEY": "sesame-2", "OTHER": "sesame-3"},
    )
    writer = TimelineWriter(home.timeline("db"))
    for line in ("key sesame-2", "Authorization: Bearer sesame-4444", "the last words"):
        writer.add(Kind.STDERR, "", line.encode())
    writer.add(Kind.STDERR, "", b"x" * (LINE_CHARACTERS - 38) + b" sesame-2")
    writer.flush()
    diagnosis = Diagnosis("any", "It was refused.", ("token=sesame-5555",))
    text = report(home, ServerStatus(definition, State.FAILED, diagnosis=diagnosis))
    for fact in (tray.__version__, "--port 80", "API_KEY", "It was refused.", "the last words"):
        assert fact in text
    for secret in ("sesa", "q7", "z9", str(user_home)):
        assert secret not in text


def test_the_button_copies_the_report(desk, qapp):
    desk.choose("notes")
    desk.tab("Logs")
    desk.press("Copy report")
    desk.sees("Copied a report")
    assert "Server: notes" in qapp.clipboard().text()


def test_a_report_on_a_web_server_has_only_its_host_and_its_headers_names(tmp_path):
    url = "https://tides.example/s/sesame/mcp?who=sesame"
    definition = Definition(name="web", url=url, headers={"X-Area": "sesame"})
    diagnosis = Diagnosis("any", f"Nothing is at {url}")
    text = report(Home(str(tmp_path)), ServerStatus(definition, State.FAILED, diagnosis=diagnosis))
    assert "Address: https://tides.example/…" in text and "X-Area" in text
    assert "sesame" not in text and "Command" not in text
