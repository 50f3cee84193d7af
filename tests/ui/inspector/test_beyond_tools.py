"""Questions, history, saved calls and checks."""

import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QLineEdit

from tray.ui.dialogs import Dialog

CURIOUS = Path(__file__).parents[2] / "support" / "curious.py"


@pytest.mark.parametrize("era", ["Modern (2026)", "Legacy"])
def test_the_servers_questions_are_answered(inspector, era, tmp_path):
    pane = inspector.pane
    pane.era.setCurrentText(era)
    inspector.add("curious", sys.executable, "-I", str(CURIOUS))
    inspector.connected()
    inspector.press(pane, "Roots…")
    dialog = pane.findChild(Dialog)
    inspector.press(dialog, "Add folder")
    dialog.findChild(QLineEdit).setText(str(tmp_path))
    inspector.press(dialog, "Share")
    inspector.press(inspector.page, "Run")
    for _ in range(2):
        inspector.until(lambda: pane.questions.waiting)
        question = pane.questions.waiting[0]
        if "messages" in question.params:
            inspector.type(pane.questions.reply, "Roses")
        else:
            inspector.type(pane.questions.editor.form.inputs["name",], "Ada")
        inspector.press(pane.questions, "Send")
        inspector.until(lambda asked=question: asked not in pane.questions.waiting)
    assert inspector.text() == f"Ada Roses {tmp_path.as_uri()}"


def test_a_request_is_opened_saved_run_again_and_compared(inspector):
    pane, history = inspector.pane, inspector.pane.history
    inspector.open_specimen()
    arguments = {"customer": "Ada", "quantity": 2**70}
    pane.open_request("tools/call", {"name": "order", "arguments": arguments})
    assert inspector.page.arguments.value == arguments
    inspector.press(inspector.page, "Save call…")
    inspector.press(pane.findChild(Dialog), "Save")
    inspector.until(history.saved.count)
    assert not history.calls.count()
    inspector.fill(customer="Bo")
    inspector.run()
    inspector.result.tabs.setCurrentIndex(3)
    assert '"method":"tools/call"' in inspector.text()
    inspector.press(pane, "History")
    history.saved.setCurrentRow(0)
    inspector.press(history, "Run again")
    inspector.until(lambda: history.calls.count() == 2)
    assert inspector.page.arguments.value == arguments
    history.calls.setCurrentRow(1)
    inspector.run()
    assert '"Bo"' in history.summary.text()
    history.calls.item(0).setSelected(True)
    inspector.until(lambda: '+    "customer": "Ada"' in history.text.text())
    inspector.press(pane, "Checks")
    inspector.until(lambda: "finding" in pane.checks.summary.text())
    assert "fail\nThis tool has no description." in pane.checks.text.text()
    assert "schema" not in pane.checks.text.text()
