import json


def test_a_folder_allowed_in_the_window_reaches_a_connected_client(desk, app, user_home):
    folder = user_home / "src"
    folder.mkdir()
    app.run("on", "code-stats")
    client = app.connect("code-stats", cwd=user_home)
    assert "outside" in client.refusal("find_todos", path=str(folder))
    desk.choose("code-stats")
    desk.press("Change…")
    desk.press("Add folder")
    desk.type("Allowed folders", "~/scr")
    desk.press("Save")
    desk.sees("does not exist")
    desk.type("Allowed folders", "~/src")
    desk.press("Save")
    desk.dialog_closes()
    assert client.call("find_todos", path=str(folder)) == "No TODOs found."


def test_notes_are_imported_and_exported_while_the_server_is_off(desk, app, tmp_path):
    notes = {"Reunión": "<b>día</b>\n2", "B": "b"}
    (tmp_path / "bad.json").write_text('{"A": "a", "B": 2}')
    (tmp_path / "good.json").write_text(json.dumps(notes))
    desk.choose("notes")
    for button, name, outcome in (
        ("Import notes…", "bad.json", "Nothing was imported from bad.json. Note 2"),
        ("Import notes…", "good.json", "Imported 2 notes: 2 new"),
        ("Export notes…", "out.json", "Exported 2 notes."),
    ):
        desk.press(button)
        desk.pick(tmp_path / name)
        desk.sees(outcome)
    assert json.loads((tmp_path / "out.json").read_bytes()) == notes
    app.run("on", "notes")
    assert app.connect("notes").call("search_notes", keyword="reunion").startswith("## Reunión")
