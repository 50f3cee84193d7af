from tests.support.app import eventually


def test_logs_are_searched_filtered_and_merged(app):
    for name in ("one", "two"):
        app.add(name)
        app.connect(name).call("log", text=f"\x1b[31mERROR\x1b[0m {name} broke\n  here\nfine\n")
        eventually(lambda name=name: "fine" in app.run("logs", name).stdout)

    def printed(*options):
        return [line.split(" ", 2)[2] for line in app.run("logs", *options).stdout.splitlines()]

    broken = ["stderr [wire] ERROR one broke", "stderr [wire]   here"]
    assert printed("one", "--level", "error") == printed("one", "-s", "Here") == broken
    assert printed("one", "--kind", "stderr", "-n", "1") == ["stderr [wire] fine"]
    assert printed("one", "--client", "Cursor") == printed("one", "-n", "0") == []
    assert printed("--all", "-s", "fine") == ["one stderr [wire] fine", "two stderr [wire] fine"]
    app.run("logs", status=2)
    app.run("logs", "one", "-n", "-1", status=2)
