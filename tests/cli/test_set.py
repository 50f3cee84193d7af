import os

import pytest

from tests.support.wire import ERAS


@pytest.mark.parametrize("era", ERAS)
def test_a_connected_client_follows_the_allowed_folders(app, user_home, era):
    folder = user_home / "src"
    folder.mkdir()
    (folder / "a.rs").write_text("one\ntwo\n")
    question = {"path": str(folder), "extension": "rs"}
    app.run("on", "code-stats")
    client = app.connect("code-stats", era=era, cwd=user_home)
    assert "outside" in client.refusal("count_lines", **question)
    assert app.run("set", "code-stats", "folders", "~/src").stdout == f"{folder}\n"
    assert "2 total lines" in client.call("count_lines", **question)
    app.run("set", "code-stats", "folders", "", cwd=folder)
    assert "outside" in client.refusal("count_lines", **question)


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_folder_with_the_separator_in_its_name_is_allowed_through_a_link(app, user_home):
    odd, beside = user_home / f"a{os.pathsep}b", user_home / "a"
    odd.mkdir()
    beside.mkdir()
    (user_home / "link").symlink_to(odd)
    app.run("set", "code-stats", "folders", "~/link")
    app.run("on", "code-stats")
    client = app.connect("code-stats", cwd=user_home)
    assert client.call("find_todos", path=str(odd)) == "No TODOs found."
    assert "outside" in client.refusal("find_todos", path=str(beside))


def test_a_refused_value_changes_nothing(app, tmp_path):
    odd = tmp_path / f"a{os.pathsep}b"
    odd.mkdir()
    app.run("set", "code-stats", "folders", ".", cwd=tmp_path)
    for value, why in ((odd, "for two"), (tmp_path / "gone", "does not exist")):
        assert why in app.run("set", "code-stats", "folders", value, status=1).stderr
    assert "It has none" in app.run("set", "notes", "folders", "", status=1).stderr
    assert app.status("code-stats").definition.values == {"folders": (str(tmp_path.resolve()),)}
