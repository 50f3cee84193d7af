"""Draws app.ico and app.icns from app.svg. Run it after changing that."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

ICONS = Path(__file__).resolve().parents[1] / "resources" / "icons"
ICO_SIZES = (16, 20, 24, 32, 48, 64, 256)
ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
#: An app's icon on macOS fills about four fifths of its square.
MACOS_MARGIN = 0.07


def png(size: int, margin: float = 0) -> bytes:
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    edge, side = size * margin, size * (1 - 2 * margin)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICONS / "app.svg")).render(painter, QRectF(edge, edge, side, side))
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data().data())


# Qt writes both formats, but with only one size in a file.
def ico() -> bytes:
    images = [png(size) for size in ICO_SIZES]
    table = struct.pack("<3H", 0, 1, len(images))
    offset = len(table) + 16 * len(images)
    for size, image in zip(ICO_SIZES, images, strict=True):
        table += struct.pack("<4B2H2I", size % 256, size % 256, 0, 0, 1, 32, len(image), offset)
        offset += len(image)
    return table + b"".join(images)


def icns() -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return kind + struct.pack(">I", 8 + len(content)) + content

    images = (chunk(kind, png(size, MACOS_MARGIN)) for kind, size in ICNS_SIZES.items())
    return chunk(b"icns", b"".join(images))


if __name__ == "__main__":
    (ICONS / "app.ico").write_bytes(ico())
    (ICONS / "app.icns").write_bytes(icns())
