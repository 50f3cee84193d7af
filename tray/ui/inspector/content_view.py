"""One content block of a result: text, a picture, a sound, a resource or a link to one."""

import mimetypes
import uuid
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QLocale, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from tray.system.files import write_atomically
from tray.ui.dialogs import pick_path
from tray.ui.inspector.background import Background
from tray.ui.inspector.contents import AUDIO_SUFFIXES, Content, Reading
from tray.ui.inspector.inputs import GrowingText, Note
from tray.ui.inspector.json_tree import JsonTree
from tray.ui.inspector.values import ABSENT
from tray.ui.layouts import Grow, column, row
from tray.ui.widgets import Button, Label
from tray.ui.words import clipped, counted

#: Characters laid out. Qt takes seconds over a line of megabytes.
MAX_SHOWN = 20_000
TEXT_LINES = 14
#: Content blocks made at a time.
BLOCKS = 20
PICTURE_SIZE = QSize(400, 300)
#: Not SVG, which can refer to other files.
PICTURE_FORMATS = (b"png", b"jpeg", b"gif", b"webp", b"bmp")


def read_picture(data: bytes) -> QImage:
    """A null image if the data is in none of the formats."""
    source = QBuffer()
    source.setData(QByteArray(data))
    source.open(QBuffer.OpenModeFlag.ReadOnly)
    for name in PICTURE_FORMATS:
        reader = QImageReader(source, name)
        reader.setAutoDetectImageFormat(False)
        if reader.format() == QByteArray(name) and reader.canRead():
            return reader.read()
    return QImage()


class ContentView(QWidget):
    #: The address of a link that the user wants to read from the server.
    followed = Signal(str)

    def __init__(self, content: Content, background: Background) -> None:
        super().__init__()
        self.content = content
        self._background = background
        self.note = Note(content.note)
        self._body = column(gap=4)
        self._tools = row(gap=0)
        details = [content.title, content.media_type]
        if content.data is not None:
            details.append(QLocale.c().formattedDataSize(len(content.data), 1, _SI))
        self.caption = Note(" · ".join(filter(None, details)), "section")
        self.uri = Note(clipped(content.uri, 300), "mono")
        for part in self.uri, self.note:
            self._body.addWidget(part)
        if self.caption.text():
            heading = row(Grow(self.caption), self._tools)
            self.setLayout(column(heading, self._body, gap=0))
        else:
            layout = row(Grow(self._body), self.caption, column(self._tools, None), gap=4)
            self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

        if content.text is not None:
            self._show_text(content.text)
        elif content.data is not None:
            self._show_data(content.data)
        else:
            self._add_tool(
                "Open among the resources", "folder", lambda: self.followed.emit(content.uri)
            )
            self._add_tool("Copy the address", "copy", lambda: _copy(content.uri))

    def _add_tool(self, tip: str, icon: str, action: Callable[[], object]) -> Button:
        button = Button("", action, "quiet", icon=icon, tip=tip)
        button.setStyleSheet("padding: 3px 5px")
        self._tools.addWidget(button)
        return button

    def _show_text(self, text: str) -> None:
        self.text = GrowingText("Text of the result", text[:MAX_SHOWN], TEXT_LINES, mono=True)
        self.text.setReadOnly(True)
        self.text.setPlaceholderText("Empty text")
        self._body.addWidget(self.text)
        if len(text) > MAX_SHOWN:
            self.note.say(
                f"The text shows the first {MAX_SHOWN:,} of {len(text):,} characters. "
                "Copy and Save take all of it."
            )
        if self.content.tree is not ABSENT:
            tree = JsonTree("The result as a tree", self.content.tree)
            tree.setFixedHeight(tree.sizeHint().height())
            self._body.addWidget(tree)
            self.text.hide()
            as_text = self._add_tool("Show as text", "code", lambda: None)
            as_text.setCheckable(True)
            as_text.toggled.connect(self.text.setVisible)
            as_text.toggled.connect(tree.setHidden)
        self._add_tool("Copy", "copy", lambda: _copy(text))
        self._add_save(text.encode, ".txt")

    def _show_data(self, data: bytes) -> None:
        if suffix := AUDIO_SUFFIXES.get(self.content.media_type):
            play = Button("Play", lambda: self._play(data, suffix), icon="play")
            self._body.addLayout(row(play, None))
        elif self.content.media_type.startswith("image/"):
            self._background.run(self, lambda: _preview(data), self._show_picture)
        self._add_save(lambda: data, "")

    def _show_picture(self, preview: tuple[QImage, QSize]) -> None:
        picture, size = preview
        if picture.isNull():
            self.note.say("This picture cannot be shown here. Save it to open it elsewhere.")
            return
        self.caption.say(f"{self.caption.text()} · {size.width()} × {size.height()}")
        self.picture = Label()
        self.picture.setAccessibleName("Picture in the result")
        self.picture.setMinimumWidth(1)
        self.picture.setPixmap(QPixmap.fromImage(picture))
        self._body.addWidget(self.picture)

    def _play(self, data: bytes, suffix: str) -> None:
        def play() -> None:
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
                self.note.say("No player was found for this sound. Save it instead.")

        path = self._background.scratch_folder() / f"{uuid.uuid4().hex[:8]}{suffix}"
        self._write(path, lambda: data, play)

    def _add_save(self, data: Callable[[], bytes], usual_suffix: str) -> None:
        def ask() -> None:
            kind = self.content.media_type
            suffix = AUDIO_SUFFIXES.get(kind) or mimetypes.guess_extension(kind) or usual_suffix
            pick_path(self, "Save", save, folder=False, save_as=f"result{suffix}")

        def save(path: str) -> None:
            self._write(Path(path), data, lambda: self.note.say(f"Saved as {path}"))

        self._add_tool("Save…", "save", ask)

    def _write(self, path: Path, data: Callable[[], bytes], then: Callable[[], None]) -> None:
        def write() -> str:
            try:
                write_atomically(path, data())
            except OSError as error:
                return f"It could not be saved as {path}: {error.strerror}."
            return ""

        self._background.run(self, write, lambda fault: self.note.say(fault) if fault else then())


class Blocks(QWidget):
    """Content blocks, one under the other."""

    followed = Signal(str)

    def __init__(self, waiting: list[Reading], background: Background) -> None:
        super().__init__()
        self._background = background
        self._blocks = column(Note("" if waiting else "There is no content.", "muted"), gap=10)
        self.setLayout(self._blocks)
        self._extend(waiting)

    def _extend(self, waiting: list[Reading]) -> None:
        def add(contents: list[Content]) -> None:
            for content in contents:
                view = ContentView(content, self._background)
                view.followed.connect(self.followed)
                self._blocks.addWidget(view)
            if rest := waiting[BLOCKS:]:
                more = Button(f"Show more ({counted(len(rest), 'part')} left)")
                more.clicked.connect(more.deleteLater)
                more.clicked.connect(lambda: self._extend(rest))
                self._blocks.addWidget(more)

        self._background.run(self, lambda: [read() for read in waiting[:BLOCKS]], add)


_SI = QLocale.DataSizeFormat.DataSizeSIFormat


def _preview(data: bytes) -> tuple[QImage, QSize]:
    picture = read_picture(data)
    size = picture.size()
    if size.boundedTo(PICTURE_SIZE) != size:
        smooth = Qt.TransformationMode.SmoothTransformation
        picture = picture.scaled(PICTURE_SIZE, Qt.AspectRatioMode.KeepAspectRatio, smooth)
    return picture, size


def _copy(text: str) -> None:
    QApplication.clipboard().setText(text)
