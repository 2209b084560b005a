"""Thumbnails inside a terminal."""

import base64
import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from sightword.render.thumbnails import thumbnail

if TYPE_CHECKING:
    from sightword_engine.io.pictures import PictureData

SIDE = 256  # pixels
ROWS = 7  # of text
KITTY_CHUNK = 4096

Drawer = Callable[["PictureData", str], str]  # from a picture and an indent to what is written


def drawer(wanted: bool | None) -> Drawer | None:
    """By default, only a terminal that has a protocol for pictures gets them. Any other can get coloured blocks."""
    names = " ".join(os.getenv(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL")).lower()
    if wanted is False or not (wanted or sys.stdout.isatty()):
        return None
    if not (os.getenv("TMUX") or os.getenv("STY")):  # they do not pass pictures on
        if "kitty" in names or "ghostty" in names:
            return _kitty
        if any(name in names for name in ("iterm", "wezterm", "mintty")):
            return _iterm
    return _blocks if wanted else None


def _kitty(content: "PictureData", indent: str) -> str:
    data = base64.b64encode(thumbnail(content, SIDE, "PNG") or b"").decode()
    starts = range(0, len(data), KITTY_CHUNK)
    chunks = (
        f"\x1b_G{f'a=T,f=100,q=2,r={ROWS},' * (at == 0)}m={int(at != starts[-1])};{data[at : at + KITTY_CHUNK]}\x1b\\"
        for at in starts
    )
    return f"{indent}{''.join(chunks)}\n" if data else ""


def _iterm(content: "PictureData", indent: str) -> str:
    data = thumbnail(content, SIDE) or b""
    picture = f"\x1b]1337;File=inline=1;size={len(data)};height={ROWS}:{base64.b64encode(data).decode()}\a"
    return f"{indent}{picture}\n" if data else ""


def _blocks(content: "PictureData", indent: str) -> str:
    """Each character is two pixels: an upper half block, and its background."""
    import numpy as np
    from PIL import Image

    if not (data := thumbnail(content, SIDE)):
        return ""
    picture = Image.open(io.BytesIO(data))
    picture.thumbnail((12 * ROWS, 4 * ROWS))
    pixels = np.asarray(picture).tolist()
    cell = "\x1b[38;2;{};{};{};48;2;{};{};{}m\u2580"
    pairs = (zip(upper, lower, strict=True) for upper, lower in zip(pixels[::2], pixels[1::2], strict=False))
    return "".join(indent + "".join(cell.format(*over, *under) for over, under in row) + "\x1b[0m\n" for row in pairs)
