"""PDFs for tests."""

import ctypes
import io
from pathlib import Path

import pypdfium2
from PIL import Image, ImageDraw, ImageFont

A4 = 595, 842


def pdf(*pages, size=A4):
    """Each page is a list of lines of text, of figures (paths) and of scans (PIL images)."""
    document, raw = pypdfium2.PdfDocument.new(), pypdfium2.raw
    for items in pages:
        page = document.new_page(*size)
        for line, item in enumerate(items):
            if isinstance(item, str):
                text = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 12)
                letters = f"{item}\0".encode("utf-16-le")
                raw.FPDFText_SetText(text, ctypes.cast(letters, raw.FPDF_WIDESTRING))
                raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 50, 800 - 14 * line)
                raw.FPDFPage_InsertObject(page, text)
            else:
                picture, is_figure = pypdfium2.PdfImage.new(document), isinstance(item, Path)
                pixels = Image.open(item) if is_figure else item
                picture.set_bitmap(pypdfium2.PdfBitmap.from_pil(pixels.convert("RGB")))
                picture.set_matrix(pypdfium2.PdfMatrix().scale(*((200, 200) if is_figure else size)))
                page.insert_obj(picture)
        page.gen_content()
    document.save(file := io.BytesIO())
    return file.getvalue()


def scan(words):
    image = Image.new("RGB", A4, "white")
    ImageDraw.Draw(image).text((60, 100), words, "black", ImageFont.load_default(16))
    return image
