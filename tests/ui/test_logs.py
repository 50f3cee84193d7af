from tray.ui.logs import SHOWN_LINES


def test_a_flood_is_bounded_and_its_end_is_followed(desk, app):
    app.add("puppet")
    client = app.connect("puppet")
    desk.choose("puppet")
    log = desk.tab("Logs").text
    client.call("log", text="".join(f"line {n}\n" for n in range(3 * SHOWN_LINES)) + "the end\n")
    assert "line 0\n" not in desk.log_shows("the end")
    assert log.blockCount() <= SHOWN_LINES
    assert log.verticalScrollBar().value() == log.verticalScrollBar().maximum() > 0


def test_scrolling_up_pauses_the_log_and_nothing_is_missed(desk, app, qtbot):
    app.add("puppet")
    client = app.connect("puppet")
    client.call("log", text="filler\n" * 200 + "before\n")
    desk.choose("puppet")
    desk.log_shows("before")
    bar = desk.tab("Logs").text.verticalScrollBar()
    bar.setValue(3)
    with qtbot.waitSignal(desk.link.heard, timeout=30_000):
        client.call("log", text="meanwhile\n")
    desk.sees("Paused")
    assert bar.value() == 3
    desk.press("Jump to the end")
    desk.log_shows("meanwhile")


def test_another_servers_lines_are_not_kept(desk, app):
    for name in ("one", "two"):
        app.add(name)
        app.connect(name).call("log", text=f"from {name}\n")
    desk.choose("one")
    desk.log_shows("from one")
    desk.choose("two")
    assert "from one" not in desk.log_shows("from two")
