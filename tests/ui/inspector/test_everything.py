"""All that the reference server offers, from the pane."""

import gzip

#: What to type for a tool, and words of its answer.
PLAIN = {
    "echo": ({"message": "Hello"}, "Echo: Hello"),
    "get-env": ({}, '"HOME"'),
    "get-resource-links": ({"count": "2"}, "2 resource links"),
    "get-resource-reference": ({"resourceId": "7"}, "Resource 7"),
    "get-roots-list": ({}, "no roots"),
    "get-sum": ({"a": "2", "b": "3.5"}, "5.5"),
    "get-tiny-image": ({}, "image"),
    "toggle-simulated-logging": ({}, "Started"),
    "toggle-subscriber-updates": ({}, "Started"),
    "trigger-long-running-operation": ({"duration": "0.2", "steps": "2"}, "completed"),
}


def words(inspector):
    return "\n".join(block.content.text or "" for block in inspector.blocks())


def test_every_tool_resource_and_prompt_works(inspector, everything, opened):
    pane, questions = inspector.pane, inspector.pane.questions

    def asked(tool, **texts):
        inspector.choose(tool)
        inspector.fill(**texts)
        inspector.press(inspector.page, "Run")
        inspector.until(lambda: questions.waiting)

    def answered(button):
        inspector.press(questions, button)
        assert inspector.outcome() == "Done"
        return words(inspector)

    inspector.add("everything", *everything)
    inspector.connected()
    values = {"resourceId": "1", "resourceType": "Text", "department": "Engineering"}
    for view in "Resources", "Prompts":
        inspector.press(pane, view)
        for name in inspector.tools():
            inspector.choose(name)
            inspector.fill(**{key: values.get(key, "Alice") for (key,) in inspector.form.inputs})
            assert inspector.run() == "Done", name
            assert inspector.blocks()
    inspector.press(pane, "Resources")
    inspector.choose("architecture.md")
    inspector.press(inspector.page, "Subscribe")
    inspector.until(lambda: inspector.page.watch.note.text() == "Subscribed. No changes yet.")

    inspector.press(pane, "Tools")
    for tool, (texts, expected) in PLAIN.items():
        inspector.choose(tool)
        inspector.fill(**texts)
        assert inspector.run() == "Done", tool
        assert expected in words(inspector)
    inspector.press(pane, "Resources")
    inspector.until(lambda: inspector.page.watch.note.text().startswith("Changed"))
    inspector.press(pane, "Tools")

    inspector.choose("get-annotated-message")
    inspector.form.inputs["messageType",].setCurrentText("success")
    inspector.form.inputs["includeImage",].setCurrentIndex(1)
    inspector.run()
    assert [block.content.title for block in inspector.blocks()] == ["", "Image"]
    inspector.choose("get-structured-content")
    inspector.form.inputs["location",].setCurrentIndex(1)
    inspector.run()
    inspector.until(lambda: "matches its schema" in inspector.result.conformity.text())

    # Left empty, `data` would be fetched from the internet.
    inspector.choose("gzip-file-as-resource")
    inspector.fill(data="data:text/plain;base64,dGVh")
    assert inspector.page.arguments.value["data"].startswith("data:")
    inspector.run()
    inspector.press(inspector.result, "Open among the resources")
    inspector.run()
    assert gzip.decompress(inspector.blocks()[0].content.data) == b"tea"
    inspector.press(pane, "Tools")

    asked("trigger-elicitation-request")
    inspector.type(questions.editor.form.inputs["name",], "Ada")
    assert "Ada" in answered("Send")
    asked("trigger-sampling-request", prompt="A poem")
    inspector.type(questions.reply, "Roses")
    assert "Roses" in answered("Send")
    asked("trigger-url-elicitation", url="https://example.com/")
    assert "completed" in answered("Open in browser")
    inspector.form.inputs["errorPath",].setCurrentIndex(1)
    assert inspector.run() == "Protocol error -32042"
    inspector.press(inspector.result, "Open in browser")
    assert opened == ["https://example.com/", "https://modelcontextprotocol.io"]

    inspector.choose("simulate-research-query")
    inspector.form.inputs["ambiguous",].setCurrentIndex(1)
    asked("simulate-research-query", topic="tea")
    questions.editor.form.inputs["interpretation",].setCurrentIndex(1)
    assert "Research Report: tea" in answered("Send")

    rows = pane.history.calls
    tried = {rows.item(each).text().split()[0] for each in range(rows.count())}
    assert set(inspector.tools()) <= tried

    pane.era.setCurrentText("Modern (2026)")
    inspector.until(lambda: "only the older protocol" in pane.notice.text.text())
    assert pane.era.isVisible()
