"""Files that describe the picture beside them."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sightword_engine.documents import MAX_TEXT_BYTES
from sightword_engine.errors import UnreadableError
from sightword_engine.io.files import extension, read_bytes, read_text
from sightword_indexer.formats.description import Description, date_fields, place_fields
from sightword_indexer.formats.xmp import read_xmp

MAX_JSON_BYTES = 4 << 20


def read_sidecar(path: str) -> Description:
    """XMP, JSON or plain text."""
    if extension(path) == ".xmp":
        return read_xmp(read_bytes(path, MAX_TEXT_BYTES))
    if extension(path) != ".json":
        return Description(captions=[read_text(path, MAX_TEXT_BYTES)])
    try:
        content = json.loads(read_text(path, MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(path, "not valid JSON; mend or remove it") from error
    row = content[0] if isinstance(content, list) and content else content  # ExifTool writes a list of one
    return _from_json({key.lower(): value for key, value in row.items()}) if isinstance(row, dict) else Description()


def _from_json(row: dict[str, Any]) -> Description:
    """As Google Takeout, img2dataset and most captioning tools write it."""

    def said(*keys: str) -> list[str]:
        values = (row.get(key) for key in keys)
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        return [text for item in items if isinstance(text := item.get("name") if isinstance(item, dict) else item, str)]

    fields: dict[str, Any] = {}
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        fields |= date_fields(datetime.fromtimestamp(int(row["phototakentime"]["timestamp"]), UTC))
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        fields |= place_fields(float(row["geodata"]["latitude"]), float(row["geodata"]["longitude"]))
    titles = [] if "phototakentime" in row else said("title")  # Takeout's title is the file's name
    tags = [tag for text in said("tags", "keywords") for tag in text.split(",")] + said("people")
    return Description(titles, said("caption", "captions", "description", "text"), tags, fields)
