import io
import json
import struct

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from PIL.ExifTags import GPS, IFD, Base

from conftest import drawing, fill, names
from sightword import Index
from sightword_indexer.formats.description import Description
from sightword_indexer.formats.xmp import read_xmp

BOAT = Image.open(drawing("14")).convert("RGB").resize((120, 80))


def xmp(description="", title="", subject=()):
    items = "".join(f"<rdf:li>{tag}</rdf:li>" for tag in subject)
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:title="{title}">
    <dc:description><rdf:Alt><rdf:li>{description}</rdf:li></rdf:Alt></dc:description>
    <dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def jpeg(tags=(), **options):
    exif, file = Image.Exif(), io.BytesIO()
    exif.update(dict(tags))
    BOAT.save(file, "JPEG", **{"exif": exif, **options})
    return file.getvalue()


def with_iptc(data, *records):
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value for number, value in records)
    segment = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(block)) + block + b"\0" * (len(block) % 2)
    return data[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + data[2:]


def dng(orientation=1):
    """A RAW file whose sensor data is blank, and whose preview is the boat."""
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as tiff:
        about = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Acme"), (272, "s", 0, "R1"), (274, "H", 1, orientation)]
        tiff.write(np.asarray(BOAT), subfiletype=1, subifds=1, extratags=about, metadata=None)
        mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        tiff.write(np.zeros((400, 600), "u2"), photometric=32803, extratags=mosaic, metadata=None)
    return file.getvalue()


@pytest.fixture
def synced(tmp_path):
    """Sync these files with the quick encoder, and return the documents by file name."""

    def sync(files):
        folder = fill(tmp_path / "files", files)
        sync.index = Index(tmp_path / "index", encoder="classic")
        sync.report = sync.index.sync(folder)
        return {path.name: document for path in folder.rglob("*") if (document := sync.index.get(str(path)))}

    return sync


def test_exif_iptc_and_xmp_give_text_and_fields(synced):
    exif = {
        Base.ImageDescription: "Søren på båden".encode(),
        Base.XPKeywords: "sea;Summer\0".encode("utf-16-le"),
        Base.Make: "NIKON CORPORATION",
        Base.Model: "NIKON D70",
        Base.Orientation: 6,
        IFD.Exif: {Base.DateTimeOriginal: "2021:06:05 10:00:00"},
        IFD.GPSInfo: {
            GPS.GPSLatitude: (51, 30, 0),
            GPS.GPSLatitudeRef: "N",
            GPS.GPSLongitude: (0, 6, 0),
            GPS.GPSLongitudeRef: "W",
        },
    }
    data = with_iptc(
        jpeg(exif, xmp=xmp("Søren på båden", "Regatta", ["Summer"])),
        (25, "Köln".encode("cp1252")),
        (120, b"Second lap"),
    )
    document = synced({"a.JPG": data})["a.JPG"]
    assert (document.title, document.text, set(document.tags)) == (
        "Regatta",
        "Søren på båden\nSecond lap",
        {"Summer", "Köln", "sea"},
    )
    place, size = {"latitude": 51.5, "longitude": -0.1}, {"width": 80, "height": 120}
    assert document.fields == {"date": "2021-06-05", "year": 2021, "camera": "NIKON D70", **place, **size}


@pytest.mark.parametrize(
    "text",
    [
        "OLYMPUS DIGITAL CAMERA   ",
        "IMG_0042",
        "DSC01234.JPG",
        "SONY DSC",
        "<Cam 5, Maker>",
        "  ",
        "a5cb01550dbb9a6bf732",
        "Created with GIMP",
        "ACME R1",
    ],
)
def test_boilerplate_is_not_a_caption(text):
    assert Description([text], [text], [], {"camera": "Acme R1"}).without_boilerplate("x.jpg").as_text() == ("", "", [])


@pytest.mark.parametrize(
    "text", ["Sam 2019 party", "Bella", "1984", "My new digital camera", "Created by my daughter", "NASA"]
)
def test_a_short_caption_is_not_boilerplate(text):
    assert Description([], [text]).without_boilerplate("bella.jpg").as_text()[1] == text


def test_junk_exif_costs_nothing(synced):
    assert (
        synced({"a.jpg": jpeg(exif=b"Exif\0\0II*\0\xff\xff\xff\xff" + bytes(range(99)))})["a.jpg"].fields["width"]
        == 120
    )


def test_sidecars_however_they_are_named(synced):
    def takeout(text):
        taken = {"photoTakenTime": {"timestamp": "1622887200"}, "geoData": {"latitude": 0, "longitude": 0}}
        return json.dumps({"title": "a.jpg", "description": text, "people": [{"name": "Ada"}], **taken})

    long = "a-very-long-name-from-a-phone-2021-06-05.jpg"
    sidecars = {
        "a.jpg": ("a.jpg.json", takeout("one")),
        "a-edited.jpg": ("a.jpg.json", takeout("one")),
        "a(1).jpg": ("a.jpg(1).json", takeout("two")),
        "b.jpg": ("b.jpg.supplemental-metadata.json", takeout("three")),
        long: (f"{long}.s.json", takeout("four")),
        "000012.jpg": ("000012.json", '{"caption": "five", "status": "success"}'),
        "c.jpg": ("C.XMP", xmp("six")),
        "d.jpg": ("d.jpg.xmp", xmp("seven")),
        "e.jpg": ("e.caption", "eight"),
    }
    documents = synced(dict.fromkeys(sidecars, jpeg()) | dict(sidecars.values()))
    assert [documents[name].text for name in sidecars] == [
        "one",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
    ]
    assert (documents["b.jpg"].title, documents["b.jpg"].tags, documents["b.jpg"].fields["year"]) == ("", ["Ada"], 2021)
    assert ("latitude" in documents["b.jpg"].fields, len(documents), synced.report.ignored) == (False, 9, {})
    assert synced({"C.XMP": xmp("changed")})["c.jpg"].text == "changed"


def test_each_bad_sidecar_is_named_once_and_the_picture_stays(synced):
    assert "a.jpg" in synced({"a.jpg": jpeg(), "a.json": "{", "a.txt": b"\0\1\0\0\0\xff"})
    assert len(synced.report.skipped) == 2
    synced({})
    assert (synced.report.skipped, len(synced.index.status().skipped)) == ([], 2)


def test_the_raw_jpeg_and_xmp_of_one_shot_are_one_document(synced):
    documents = synced({"a.DNG": dng(), "a.jpg": jpeg(), "a.DNG.xmp": xmp("both"), "b.dng": dng(6), "c.dng": b"junk"})
    assert (documents.keys(), documents["a.jpg"].text) == ({"a.jpg", "b.dng"}, "both")
    assert documents["b.dng"].fields == {"camera": "Acme R1", "width": 80, "height": 120}
    assert len(synced.report.skipped) == 1


def test_text_inside_a_picture_is_found_with_ocr_and_leaves_no_trace(index, tmp_path):
    sign = Image.new("RGB", (420, 120), "white")
    ImageDraw.Draw(sign).text((20, 30), "Quorvath Street", "black", ImageFont.load_default(48))
    folder = fill(tmp_path / "files", {"b.txt": "nothing here"})
    sign.save(folder / "a.png")
    index.sync(folder, ocr=True)
    assert names(index.search("quorvath", only="lexical")) == ["a.png"]
    assert index.sync(folder).unchanged == 2
    index.remove(str(folder / "a.png"))
    index.learn()
    assert not any(b"uorvath" in path.read_bytes() for path in index.path.rglob("*") if path.is_file())


def test_xmp_entities_are_not_expanded(tmp_path):
    secret = fill(tmp_path, {"secret": "hunter2"}) / "secret"
    packet = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode() + xmp("said &e;")
    assert read_xmp(packet).as_text()[1] == "said"


@hypothesis_settings(max_examples=200)
@given(st.integers(0, 400), st.integers(0, 40), st.binary(max_size=12))
def test_damaged_xmp_never_raises(start, length, junk):
    packet = xmp("a", "b", ["c"])
    title, text, tags = read_xmp(packet[:start] + junk + packet[start + length :]).as_text()
    assert all(isinstance(part, str) for part in [title, text, *tags])
