"""What a user does in the "Add server" dialog."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tests.ui.desk import LEFT
from tray.ui.adding.dialog import AddDialog
from tray.ui.widgets import CodeBlock


def the_dialog(desk):
    (dialog,) = desk.until(lambda: desk.visible(AddDialog))
    return dialog


def open_dialog(desk):
    desk.press("Add server")
    return the_dialog(desk)


def way(desk, dialog, title):
    bar = dialog.ways.tabBar()
    number = [bar.tabText(each) for each in range(bar.count())].index(title)
    desk.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(number).center())


def paste(desk, text):
    dialog = open_dialog(desk)
    QApplication.clipboard().setText(text)
    desk.qtbot.keyClick(dialog.ways.box, "v", Qt.KeyboardModifier.ControlModifier)
    desk.press("Continue")
    desk.until(lambda: dialog.review or dialog.problem.isVisible())
    return dialog


def drop(widget, *paths, text=""):
    data = QMimeData()
    if paths:
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    else:
        data.setText(text)
    how = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(widget, event := kind(QPointF(5, 5), *how))
        assert event.isAccepted()


def command(desk):
    return desk.named(CodeBlock, "What will run").toPlainText()


def titles(entries):
    return [entries.item(row).text() for row in range(entries.count())]


def pick_row(desk, entries, text):
    row, *_ = desk.until(lambda: [n for n, it in enumerate(titles(entries)) if text in it])
    entries.scrollToItem(item := entries.item(row))
    desk.qtbot.mouseClick(entries.viewport(), LEFT, pos=entries.visualItemRect(item).center())


def finish(desk, *clients, action="Add"):
    desk.press("Continue")
    for client in clients:
        desk.toggle(client)
    desk.press(action)
    desk.dialog_closes()
