"""XMP, embedded or in a sidecar."""

import re

from lxml import etree

from sightword_indexer.formats.description import Description, date_fields, place_fields

RDF_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
ADOBE = "{http://ns.adobe.com/"
FACE_NAME = "{http://www.metadataworkinggroup.com/schemas/regions/}Name"


def read_xmp(packet: bytes) -> Description:
    """Whatever can be read of it. Entities are never expanded."""
    parser = etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(packet.strip(b" \r\n\t") or b"<empty/>", parser)
    except etree.XMLSyntaxError:
        root = None
    values: dict[str, list[str]] = {}
    for element in () if root is None else root.iter(etree.Element):
        own = [item.text or "" for item in element.iterfind(f"*/{RDF_ITEM}")] or [element.text or ""]
        for name, texts in [(element.tag, own), *((name, [value]) for name, value in element.attrib.items())]:
            values.setdefault(str(name), []).extend(str(text) for text in texts if text.strip())

    def said(*names: str) -> list[str]:
        return [text for name in names for text in values.get(name, [])]

    dates = said(ADOBE + "exif/1.0/}DateTimeOriginal", ADOBE + "photoshop/1.0/}DateCreated")
    latitude, longitude = (
        _degrees("".join(said(f"{ADOBE}exif/1.0/}}GPS{axis}")[:1])) for axis in ("Latitude", "Longitude")
    )
    return Description(
        said(DUBLIN_CORE + "title", ADOBE + "photoshop/1.0/}Headline"),
        said(DUBLIN_CORE + "description"),
        said(DUBLIN_CORE + "subject", FACE_NAME),
        date_fields("".join(dates[:1])) | place_fields(latitude, longitude),
    )


def _degrees(text: str) -> float:
    """From XMP's `51,30.5N` or `51,30,30N`."""
    match = re.fullmatch(r"(\d{1,3}),(\d{1,2}(?:\.\d+)?)(?:,(\d{1,2}(?:\.\d+)?))?([NSEW])", text.strip())
    if not match:
        return 0
    return (int(match[1]) + float(match[2]) / 60 + float(match[3] or 0) / 3600) * (-1 if match[4] in "SW" else 1)
