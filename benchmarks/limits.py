"""The limits on input that are too large for the tests, each at the limit and just past it. Linux only.

Real files go through the command line, with the classic encoder. It needs 8 GB of memory and 2 GB of disk.
"""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pillow_heif
import pypdfium2
import tifffile
from PIL import Image

from common import Workbench, report
from sightword import Index, SightwordError
from timing import SIGHTWORD, timed

MB = 1 << 20
SIZES = {  # at the limit; one more row is past it
    "jpg": (20_000, 20_000),
    **dict.fromkeys(["png", "gif", "tiff", "bmp", "heic"], (20_000, 12_500)),
    **dict.fromkeys(["webp", "avif"], (10_000, 10_000)),
}
QUICKLY: dict[str, Any] = {"compression": "tiff_lzw", "compress_level": 1, "method": 0, "speed": 10}


def _picture(width: int, path: Path, height: int) -> None:
    image = Image.new("L" if path.suffix in (".gif", ".bmp") else "RGB", (width, height), "teal")
    if path.suffix == ".heic":
        pillow_heif.from_pillow(image).save(path, tile_size=1024, enc_params={"preset": "ultrafast"})
    else:
        image.save(path, **QUICKLY)


def _heic_with_items(path: Path, items: int) -> None:
    """A grid and its tiles. pillow-heif is kept from counting them, as it would not write too many."""
    columns, rows = {1000: (37, 27), 1001: (40, 25)}[items]
    with patch("pillow_heif.misc.CtxEncode._items_count", property(lambda _: 0, lambda *_: None), create=True):
        picture = pillow_heif.from_pillow(Image.new("RGB", (64 * columns, 64 * rows)))
        picture.save(path, tile_size=64, enc_params={"preset": "ultrafast"})


def _lab(path: Path, height: int) -> None:
    tifffile.imwrite(path, np.zeros((height, 8000, 3), "u2"), photometric="cielab", compression="zlib")


def _pdf_with_picture(path: Path, height: int) -> None:
    Image.new("RGB", (10_000, height), "teal").save(path)


def _padded_picture(path: Path, size: int) -> None:
    with path.open("wb") as file:
        Image.new("RGB", (64, 64)).save(file, "PNG")
        file.truncate(size)


def _padded_pdf(path: Path, size: int) -> None:
    document = pypdfium2.PdfDocument.new()
    document.new_page(100, 100)
    document.save(path)
    content = path.read_bytes()
    path.write_bytes(content.ljust(size - len(content)) + content)


def _padded_text(content: str, path: Path, size: int) -> None:
    path.write_text(content.ljust(size))


def _pdf_with_text(path: Path, characters: int) -> None:
    """Pages of 16,384 characters."""

    def stream(number: int, count: int) -> str:
        return f"{number} 0 obj <<>> stream\nBT /F 1 Tf 5 5 Td ({'a' * count}) Tj ET\nendstream endobj\n"

    full, rest = divmod(characters, 16_384)
    contents = [3] * full + [4] * bool(rest)
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    pages = "".join(
        f"{number} 0 obj <</Type/Page/MediaBox[0 0 10000 10]/Contents {content} 0 R{font}>> endobj\n"
        for number, content in enumerate(contents, 5)
    )
    kids = " ".join(f"{number + 5} 0 R" for number in range(len(contents)))
    path.write_text(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        f"2 0 obj <</Type/Pages/Kids[{kids}]/Count {len(contents)}>> endobj\n"
        f"{stream(3, 16_384)}{stream(4, rest)}{pages}trailer <</Root 1 0 R>>\n"
    )


def _either_side(bench: Workbench, what: str, name: str, write: Callable[[Path, int], None], limit: int) -> None:
    """At the limit it is indexed with no problem. Past it, the message names a limit."""
    folder = bench.folder / "large"
    for amount in (limit, limit + 1):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        write(folder / name, amount)
        if amount == limit:
            command = SIGHTWORD, "index", folder / name, "--index", folder / "index", "--encoder", "classic"
            memory = timed(*command)[1]
            status = Index(folder / "index").status()
            assert (status.documents, status.skipped) == (1, []), status
            report(f"{what}, peak MB", memory)
        else:
            said = _complaint(folder / name, Index(folder / "index", encoder="classic"))
            assert "limit" in said, said
            print(f"    past it: {said}", flush=True)
    shutil.rmtree(folder)


def _complaint(path: Path, index: Index) -> str:
    try:
        return " ".join(problem.cause for problem in index.sync(path).skipped)
    except SightwordError as error:
        return str(error)


def pixels(bench: Workbench) -> None:
    """Each format."""
    for kind, (width, height) in SIZES.items():
        what = f"{width * height // 10**6} megapixels as {kind}"
        _either_side(bench, what, f"a.{kind}", partial(_picture, width), height)
    _either_side(bench, "40 megapixels as 16-bit Lab", "a.tiff", _lab, 5000)


def sizes(bench: Workbench) -> None:
    """Files are filled up with padding, so this does not show what so much real content costs."""
    _either_side(bench, "A picture of 512 MB", "a.png", _padded_picture, 512 * MB)
    _either_side(bench, "A PDF of 512 MB", "a.pdf", _padded_pdf, 512 * MB)
    _either_side(bench, "A text of 32 MB", "a.txt", partial(_padded_text, "A boat"), 32 * MB)
    for name in ("a.md", "a.html"):
        _either_side(bench, f"16 MB as {name}", name, partial(_padded_text, "<p>A boat</p>"), 16 * MB)
    row = json.dumps({"text": "A boat"})
    _either_side(bench, "A manifest of 1 GB", "a.jsonl", partial(_padded_text, row), 1024 * MB)


def parts(bench: Workbench) -> None:
    """What is inside a file."""
    _either_side(bench, "A HEIC of 1,000 items", "a.heic", _heic_with_items, 1000)
    _either_side(bench, "33,554,432 characters in a PDF", "a.pdf", _pdf_with_text, 32 * MB)
    _either_side(bench, "100 megapixels in a PDF", "a.pdf", _pdf_with_picture, 10_000)


if __name__ == "__main__":
    Workbench.run(__doc__, pixels, sizes, parts)
