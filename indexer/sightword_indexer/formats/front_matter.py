"""The YAML or TOML at the top of a page, valid or as people type it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_AT_ONCE = 64 << 10  # characters. More is read key by key, so that YAML's aliases cannot multiply it
TAG_KEYS = ("tags", "tag", "keywords", "categories")
OPENING = re.compile(r"[\s\ufeff]*+(---|\+\+\+)[ \t]*\n")
KEY_AND_VALUE = re.compile(r"\s*+[\"']?(\w[\w.-]*+)[\"']?[ \t]*+[:=](.*)", re.DOTALL)
TAG_KEY = rf"[ \t]*+[\"']?(?i:{'|'.join(TAG_KEYS)})[\"']?[ \t]*+[:=]"
MENTIONED_TAG = re.compile(rf"^[ \t-]*+(?i:{'|'.join(TAG_KEYS)})[ \t]*+[:=\uff1a][^\w\n]*+\w", re.MULTILINE)
ENTRY_START = re.compile(rf"^(?=[^\s#\]}}-]|{TAG_KEY})", re.MULTILINE)
COMMENT = re.compile(r"^[ \t]*+#.*|[ \t]# .*", re.MULTILINE)
HASHTAGS = re.compile(rf"^([ \t]*+-|{TAG_KEY}(?=.*+\s*+\Z))[ \t]++#(\w.*)", re.MULTILINE)

Pairs = list[tuple[str, Any]]


@dataclass
class FrontMatter:
    """`values` holds all but the tags. `doubts` says what could not be read, and what to do."""

    values: dict[str, Any] = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The front matter and the rest. If it is in doubt, it also stays in the text."""
    front = FrontMatter()
    if not (opening := OPENING.match(text)):
        return front, text
    fence, rest = opening[1], text[opening.end() :]
    closing = re.search(rf"^(?:{re.escape(fence)}|\.\.\.)[ \t]*$\n?", rest, re.MULTILINE)
    block = rest[: closing.start()] if closing else rest.lstrip("\n").partition("\n\n")[0]
    entries = [_without_hash_signs(entry) for entry in ENTRY_START.split(block)]
    uncommented = COMMENT.sub("", block)
    pairs = _parsed("".join(entries), fence) if len(block) <= MAX_AT_ONCE else None
    if pairs is None:
        if not (
            KEY_AND_VALUE.match(uncommented) or MENTIONED_TAG.search(uncommented) or any(map(_is_about_tags, entries))
        ):
            return front, text  # a ruled line above prose
        pairs = [pair for entry in entries for pair in _salvaged(entry, fence, front.doubts)]
    if pairs and not closing:
        front.doubts.append(f"it has no end, so it was read up to the first empty line; close it with {fence}")
    front.values = {key: value for key, value in pairs if key not in TAG_KEYS}
    for tag in _tags(pairs):
        if isinstance(tag, dict):
            front.doubts.append("a tag is a table, not text; put it in quotes")
        else:
            front.tags += filter(None, map(str.strip, str(tag).split(",")))
    if not front.tags and MENTIONED_TAG.search(uncommented):
        front.doubts.append("its tags cannot be made out; give them a line of their own, unindented")
    return front, rest[closing.end() :] if closing and not front.doubts else text


def _is_about_tags(entry: str) -> bool:
    return bool(re.match(TAG_KEY, entry))


def _without_hash_signs(entry: str) -> str:
    """To YAML, `tags: #sea #sail` has only a comment."""
    if not _is_about_tags(entry):
        return entry
    return HASHTAGS.sub(lambda line: f"{line[1]} {line[2].replace(' #', ', ')}", entry)


def _parsed(text: str, fence: str) -> Pairs | None:
    """None if it is not a valid mapping. YAML values stay as typed, and a key may come twice."""
    with suppress(ValueError, yaml.YAMLError, RecursionError):
        if fence == "+++":
            return _pairs(tomllib.loads(text))
        root = yaml.compose(text, yaml.BaseLoader)
        if root is None:
            return []
        if isinstance(root, yaml.MappingNode):
            build: Any = yaml.BaseLoader("").construct_object
            return [(str(key.value).lower(), build(value)) for key, value in root.value if key.id == "scalar"]
    return None


def _pairs(mapping: dict[str, Any]) -> Pairs:
    return [(key.lower(), value) for key, value in mapping.items()]


def _salvaged(entry: str, fence: str, doubts: list[str]) -> Pairs:
    """One key with its value. If even that is not valid, tags and values of one line are taken as typed."""
    if (pairs := _parsed(entry.expandtabs(2).strip(), fence)) is not None:
        return pairs
    if typed := KEY_AND_VALUE.match(COMMENT.sub("", entry).strip()):
        key, value = typed[1].lower(), typed[2].strip()
        if key in TAG_KEYS:
            return [(key, [tag.strip(" \t[]\"'#-") for tag in re.split(r"[,\n]| #", value)])]
        if "\n" not in value:
            return [(key, value)]
    line = entry.strip().partition("\n")[0]
    doubts.append(f"{line[:40]!r} is not valid {'TOML' if fence == '+++' else 'YAML'}; mend it")
    return []


def _tags(pairs: Pairs) -> Iterator[Any]:
    """Also those in a section, such as `taxonomies`, and in nested lists. An alias is followed once."""
    waiting, seen = [(key in TAG_KEYS, value) for key, value in reversed(pairs)], set()
    while waiting:
        is_tag, value = waiting.pop()
        if isinstance(value, list | dict):
            if (is_tag, id(value)) in seen:
                continue
            seen.add((is_tag, id(value)))
        if isinstance(value, dict) and not is_tag:
            waiting += [(key in TAG_KEYS, inner) for key, inner in reversed(_pairs(value))]
        elif is_tag and isinstance(value, list):
            waiting += [(True, inner) for inner in reversed(value)]
        elif is_tag and isinstance(value, dict) and "name" in value:
            waiting.append((True, value["name"]))
        elif is_tag:
            yield value
