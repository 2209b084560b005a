"""Which columns of evidence each expert of fusion may weigh."""

from collections.abc import Sequence

from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_query.fusion import Experts


def by_length(*names: str) -> list[str]:
    """A weight for short texts, and one for long ones."""
    return [f"{length}*{name}" for length in ("short", "long") for name in names]


CONTEXT = ["1", "size", "brief"]
PICTURE = ["picture", "picture_raw", "wordy*picture_rarity", "brief*picture"]
PASSAGE = ["short*passage", "short*passage_raw", "long*beyond_lsi*passage", "long*beyond_lsi*passage_raw"]
PASSAGE += ["brief*short*passage"]
LSI = by_length("lsi", "lsi_raw")
WORDS = [*by_length("bm25", "bm25_of_best", "text_share"), "all_words", "brief*all_words", "rarest_word"]
NAMES = ["name_share", "all_names", "name_share*rarest_name"]
# Where the collection has taught the query's words, the encoder counts for less.
DISCOUNTS = ["names", "only_names", "only_names*picture", "only_names*picture_raw", "brief*taught_share"]
DISCOUNTS += ["brief*taught_share*picture_raw", "brief*tag_share", "brief*tag_share*picture"]
DISCOUNTS += ["brief*tag_share*picture_raw"]
TAUGHT = [f"brief*{name}" for name in ("learned", "learned_squared", "bare*dictionary", "bare*translation")]
TAUGHT += ["brief*tag_share*learned", "brief*tag_share*bare*lsi", "learned", "names*novel", "names*novel_squared"]
TAUGHT += DISCOUNTS
# Every other weight is kept from going below zero.
SIGNED = {*CONTEXT, *DISCOUNTS, "has_both", "long", "brief*picture", "brief*short*passage"}
ALIKE = ["picture", "picture_raw", "copy"]
SEEN = ["passage", "passage_raw", "passage_rarity"]


def three_experts(
    picture: list[str], text: list[str], captioned: Sequence[str] = ("has_both",)
) -> dict[str, list[str]]:
    """An expert for pictures, one for text, and one for both together.

    Without `captioned`, a picture counts the same with text or without.
    """
    return {
        "has_picture": [*CONTEXT, *captioned, *picture],
        "has_text": [*CONTEXT, "has_both", "long", *text],
        "has_both": list(dict.fromkeys([*CONTEXT, "long", *(name for name in picture + text if "bare" not in name)])),
    }


STRUCTURE = {
    "text": {
        "all": three_experts([*PICTURE, "bare*lsi", *TAUGHT, *NAMES], [*PASSAGE, *LSI, *WORDS, *NAMES]),
        "embedding": three_experts(PICTURE, by_length("passage", "passage_raw")),
        "lexical": {"has_lexical": [*CONTEXT, "bm25", "bm25_of_best", "name_share"]},
        "lsi": {"has_lsi": [*CONTEXT, "lsi", "lsi_raw"]},
        **{signal: {"has_taught": [*CONTEXT, signal, f"brief*{signal}"]} for signal in WORD_SIGNALS},
    },
    "image": {
        "all": three_experts([*ALIKE, "lsi"], [*SEEN, "lsi"], captioned=[]),
        "embedding": three_experts(ALIKE, SEEN, captioned=[]),
        "lsi": {"has_lsi": [*CONTEXT, "lsi", "lsi_raw"]},
    },
}


def muted_for_names(experts: Experts) -> Experts:
    """From the handful of pictures that a name has, the visual terms add only noise. This cancels their weights."""
    return {
        applies: {**weights, **{f"only_names*{name}": -weight for name, weight in weights.items() if "bare" in name}}
        for applies, weights in experts.items()
    }
