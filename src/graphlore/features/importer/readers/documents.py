"""PDF, Word and images, cited by page. They need the `documents` extra."""

import io
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from graphlore.errors import InvalidInput
from graphlore.features.importer.readers.blocks import Block, gather, on_page
from graphlore.features.importer.readers.format import (
    MAX_DOCUMENT_BYTES,
    Document,
    File,
    Format,
    Item,
)
from graphlore.features.importer.records import Problem

if TYPE_CHECKING:
    from PIL.Image import Image

_MAX_UNPACKED_BYTES = 512 * 1024 * 1024
_OCR_SECONDS = 300  # a page
_SCAN_SCALE = 300 / 72
_SCAN_PIXELS = 5000  # along the longer side
# python-docx passes over what is in these: tracked changes, content controls and fields.
_WRAPPERS = ".//w:ins | .//w:moveTo | .//w:sdt | .//w:sdtContent | .//w:smartTag | .//w:fldSimple"


def _pdf(file: File) -> Iterator[Block | Problem]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(file.path)) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_bounded()
                if not text.strip() and any(page.get_objects()):  # a scan
                    scale = min(_SCAN_SCALE, _SCAN_PIXELS / max(1, *page.get_size()))
                    try:
                        text = _ocr(file, page.render(scale=scale).to_pil())
                    except InvalidInput as error:
                        yield Problem(f"{file.path}, page {number}", str(error))
                # PDFium uses these two characters for a hyphen at the end of a line.
                text = text.replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "")
                yield from on_page(text, number)
                page.close()
    except pypdfium2.PdfiumError as error:
        raise InvalidInput(f"it is damaged, or locked with a password: {error}") from None


def _word(file: File) -> Iterator[Block | Problem]:
    import docx
    from docx.table import Table

    try:
        with zipfile.ZipFile(file.path) as package:
            if sum(part.file_size for part in package.infolist()) > _MAX_UNPACKED_BYTES:
                raise InvalidInput("unpacked, it is over the limit of 512 MiB")
        document = docx.Document(str(file.path))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, AttributeError):
        raise InvalidInput("it is damaged, locked or not Word's; save it again as .docx") from None
    for wrapper in document.element.xpath(_WRAPPERS):
        for child in list(wrapper):
            wrapper.addprevious(child)
    # Word notes where its pages ended when it saved. Other writers leave only forced breaks.
    breaks = ".//w:lastRenderedPageBreak"
    if not document.element.xpath(breaks):
        breaks = ".//w:br[@w:type='page']"
    page = 1
    for part in document.iter_inner_content():
        marks = part._element.xpath(f"{breaks} | .//w:t")
        is_text = [mark.tag.endswith("}t") for mark in marks]
        starts_on = page + (is_text.index(True) if any(is_text) else 0)
        page += is_text.count(False)
        if isinstance(part, Table):
            yield Block(_table(part), page=starts_on)
        else:
            style = (part.style and part.style.name) or ""
            yield Block(part.text, page=starts_on, level=_level(style))


def _masked(file: File, blocks: list[Block]) -> Iterator[Block]:
    """Mask them as one text, since a pasted key or a private part may span paragraphs and pages."""
    lines = iter(file.masked("\n".join(block.text for block in blocks)).split("\n"))
    for block in blocks:
        yield block._replace(text="\n".join(next(lines) for _ in block.text.split("\n")))


def _table(table: Any) -> str:
    def text(cell: Any) -> str:
        return " ".join([cell.text, *map(_table, cell.tables)]).strip()

    # A merged cell is listed once for each column that it spans.
    rows = ({cell._tc: cell for cell in row.cells}.values() for row in table.rows)
    return "\n".join(" | ".join(map(text, cells)) for cells in rows)


def _level(style: str) -> int:
    word, _, number = style.partition(" ")
    return int(number) + 1 if word == "Heading" and number.isdecimal() else int(style == "Title")


def _image(file: File) -> Iterator[Block | Problem]:
    from PIL import Image, ImageOps, ImageSequence

    try:
        with Image.open(file.path, formats=("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")) as image:
            pages = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
            for number, page in enumerate(pages, 1):
                upright = ImageOps.exif_transpose(page).convert("RGBA")
                paper = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
                yield from on_page(_ocr(file, paper), number)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InvalidInput(f"it cannot be read as an image: {error}") from None


def _ocr(file: File, image: "Image") -> str:
    """Run Tesseract on pixels only. Given a file that is no image, it opens the paths in it."""
    pixels = io.BytesIO()
    image.convert("L").save(pixels, "PNG", compress_level=1)
    command = ["tesseract", "stdin", "stdout", "-l", file.context.settings.ocr_languages]
    try:
        done = subprocess.run(
            command, input=pixels.getvalue(), capture_output=True, timeout=_OCR_SECONDS
        )
    except FileNotFoundError:
        raise InvalidInput("reading it needs Tesseract: install `tesseract-ocr`") from None
    except subprocess.TimeoutExpired:
        raise InvalidInput(f"Tesseract took over {_OCR_SECONDS} seconds on one page") from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())
        raise InvalidInput(f"Tesseract says: {complaint}")
    return done.stdout.decode(errors="replace").replace("\r\n", "\n").replace("\f", "")


def _format(
    name: str, read: Callable[[File], Iterator[Block | Problem]], magic: bytes, *suffixes: str
) -> Format:
    def recognises(file: File) -> bool:
        return file.suffix in suffixes or bool(magic and file.head.startswith(magic))

    def read_document(file: File) -> Iterator[Item]:
        blocks, size = [], 0
        try:
            for found in read(file):
                if isinstance(found, Problem):
                    yield found
                    continue
                blocks.append(found)
                if (size := size + len(found.text.encode(errors="replace"))) > MAX_DOCUMENT_BYTES:
                    raise InvalidInput("a document is limited to 4 MiB of text; split it")
        except ModuleNotFoundError:
            raise InvalidInput("reading it needs `pip install 'graphlore[documents]'`") from None
        yield Document(gather(_masked(file, blocks)))

    return Format(name, recognises, read_document, suffixes)


PDF = _format("pdf", _pdf, b"%PDF-", ".pdf")
WORD = _format("word", _word, b"", ".docx")
IMAGE = _format(
    "image", _image, b"\x89PNG", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif"
)
