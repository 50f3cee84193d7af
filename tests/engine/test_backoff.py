from tray.engine.backoff import Backoff


def test_waits_grow_and_then_it_gives_up():
    backoff = Backoff()
    assert [backoff.crashed(now) for now in range(6)] == [0, 0.25, 0.5, 1, 2, None]


def test_a_rare_crash_is_restarted_at_once_for_ever():
    backoff = Backoff()
    assert {backoff.crashed(now * 61) for now in range(20)} == {0}
