"""What a picture's metadata and sidecars say of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sightword_engine.text.analysis import words

# What cameras and programs write when nobody has written anything.
BOILERPLATE = re.compile(
    r"""(?-i:([A-Z]+[ ]){0,2}DIGITAL[ ](STILL[ ])?CAMERA) | digital[ ](still[ ])?camera
    | sony[ ]dsc | <.*> | \{.*\} | exif_\w+ | imagej=.* | dcim[\\/].*
    | default | untitled | image | picture | camera | screenshot | ascii | unicode | dav | cof | hdr | ptr | sdr | mde
    | [\da-f]{16,} | (?!\d{4}$)[\d\W_]*                          # a hash, or no letter at all and not a year
    | _?(img|dsc|dcp|pxl|pict|mvi|gopr|dji|sam|p)[a-z]?[_-]?\d{3,}[\d_ ()-]{0,20}(\.\w{3,4})?  # a file's number
    | (created|processed|compressed)[ ](with|by)[ ](the[ ])?(gimp|vsco|jpeg|acc?usoft|imagemagick|photoshop).{0,60}
    | converted[ ]\w+[ ]file
    | (\w++[ ]?[:=][ ]?[\d.,() -]++;?[ ]*+){3,}+.*               # a list of settings
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
MAX_BOILERPLATE = 2000  # characters


@dataclass
class Description:
    """Titles, captions and keywords from every place that has them; and fields from the first that does."""

    titles: list[str] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)

    def __add__(self, other: "Description") -> "Description":
        return Description(
            self.titles + other.titles,
            self.captions + other.captions,
            self.tags + other.tags,
            other.fields | self.fields,
        )

    def without_boilerplate(self, file_name: str) -> "Description":
        """Less what is only the camera's or the file's name, or a maker's stock phrase."""
        stock = set(words(f"{file_name} {self.fields.get('camera', '')}"))

        def is_written(text: str) -> bool:
            is_a_code = text.isupper() or "." in text or any(map(str.isdigit, text))
            return not (BOILERPLATE.fullmatch(text[:MAX_BOILERPLATE]) or (is_a_code and stock.issuperset(words(text))))

        titles, captions = (list(filter(is_written, _tidy(texts))) for texts in (self.titles, self.captions))
        return Description(titles, captions, self.tags, self.fields)

    def as_text(self) -> tuple[str, str, list[str]]:
        """Title, text and tags. What one place repeats from another, whole or cut short, is said once."""
        titles = _tidy(self.titles)
        texts = _tidy(self.captions + titles[1:])
        kept = [
            text
            for text in texts
            if text not in titles[:1] and not any(text in other for other in texts if other != text)
        ]
        return "".join(titles[:1]), "\n".join(kept), list({tag.casefold(): tag for tag in _tidy(self.tags)}.values())


def date_fields(moment: Any) -> dict[str, Any]:
    """`date` and `year`, from a date as EXIF, XMP or front matter spell it. Nothing if it is not one."""
    match = re.match(r"\s*(\d{4})[:/-]?(\d\d)[:/-]?(\d\d)", str(moment))
    try:
        day = datetime(*map(int, match.groups())).date() if match else None  # type: ignore[arg-type]
    except ValueError:
        return {}
    return {"date": day.isoformat(), "year": day.year} if day else {}


def place_fields(latitude: float, longitude: float) -> dict[str, float]:
    """Nothing for 0, 0, which is how devices say that they do not know."""
    known = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return {"latitude": round(latitude, 6), "longitude": round(longitude, 6)} if known else {}


def _tidy(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (text.replace("\0", " ").strip() for text in texts))))
