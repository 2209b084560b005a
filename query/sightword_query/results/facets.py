"""What there is to filter by."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import largest
from sightword_engine.store.snapshot import Part
from sightword_engine.text.fields import LONGEST, TEXT

MAX_FIELDS, MAX_VALUES = 200, 100


def commonest_values(parts: Sequence[Part]) -> dict[str, list[str]]:
    """Each field, with its commonest values of text, in lower case."""
    found: dict[bytes, Counter[bytes]] = defaultdict(Counter)
    for part in parts:
        values = part.segment.values
        alive = np.concatenate([[0], np.cumsum(part.live[values.rows])])
        counts = np.diff(alive[values.starts])
        for prefix in values.fields():
            if len(found) > MAX_FIELDS:
                break
            every, texts = values.starting(prefix), values.starting(prefix + TEXT)
            if counts[every.start : every.stop].any():
                best = texts.start + largest(counts[texts.start : texts.stop], MAX_VALUES)
                own = {values.keys.blob(key)[len(prefix + TEXT) :]: int(counts[key]) for key in best}
                found[prefix[:-1]].update(
                    {text: count for text, count in own.items() if count and len(text) <= LONGEST}
                )
    return {_text(name): [_text(text) for text, _ in found[name].most_common(MAX_VALUES)] for name in sorted(found)}


def _text(key: bytes) -> str:
    return key.decode(errors="surrogatepass")
