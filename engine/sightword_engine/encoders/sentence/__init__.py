"""The text model, which reads passages: BERT as sentence-transformers saves it, on ONNX Runtime."""

from sightword_engine.encoders.sentence.choice import ENGLISH, MULTILINGUAL, TextModelChoice
from sightword_engine.encoders.sentence.runtime import TextModel

__all__ = ["ENGLISH", "MULTILINGUAL", "TextModel", "TextModelChoice"]
