"""BERT as an ONNX graph, from the token embeddings to the pooled vector."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.sentence.runtime import Settings
from sightword_engine.encoders.siglip.graph import Activations, Graph


@dataclass(frozen=True)
class Bert:
    """Writes the model into a graph. There is one text and no padding, so nothing is masked."""

    graph: Graph
    tensor: Callable[[str], Array]
    settings: Settings

    def outputs(self) -> dict[str, str]:
        """Add every node."""
        graph = self.graph
        x = graph.input("embeddings", "f4", [1, "tokens", self.settings.width])
        positions = self.tensor("embeddings.position_embeddings.weight")[None, : self.settings.tokens]
        positions = positions + self.tensor("embeddings.token_type_embeddings.weight")[0]
        used = graph.op("Slice", positions, np.array([0]), graph.op("Shape", x, start=1, end=2), np.array([1]))
        x = self._add_and_norm("embeddings", x, used)
        for layer in range(self.settings.layers):
            x = self._layer(f"encoder.layer.{layer}", x)
        if self.settings.pooling == "cls":
            return {"vector": graph.op("Gather", x, np.array([0]), axis=1)}
        return {"vector": graph.op("ReduceMean", x, np.array([1]))}

    def _layer(self, name: str, x: str) -> str:
        graph = self.graph
        packed = self._dense(x, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        parts = graph.ops(3, "Split", packed, axis=2, num_outputs=3)
        attended = graph.op("MultiHeadAttention", *parts, num_heads=self.settings.heads)
        x = self._add_and_norm(f"{name}.attention.output", x, self._dense(attended, f"{name}.attention.output.dense"))
        hidden = graph.op("Gelu", self._dense(x, f"{name}.intermediate.dense"))
        return self._add_and_norm(f"{name}.output", x, self._dense(hidden, f"{name}.output.dense", per_token=True))

    def _add_and_norm(self, name: str, x: str, y: str) -> str:
        scale, shift = (self.tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.graph.op("SkipLayerNormalization", x, y, scale, shift, epsilon=self.settings.epsilon)

    def _dense(self, x: str, *names: str, per_token: bool = False) -> str:
        """Linear layers side by side. Outliers are scaled down first: by token, or else by channel (SmoothQuant)."""
        weight = np.vstack([self.tensor(f"{name}.weight") for name in names]).T
        bias = np.concatenate([self.tensor(f"{name}.bias") for name in names])
        if (seen := self.graph.activations.get(names[0])) and not per_token:
            peaks = np.maximum(seen.high, -seen.low)
            scales = np.sqrt(np.maximum(peaks / np.median(peaks), 1))
            self.graph.activations[names[0]] = Activations(seen.mean / scales, seen.low / scales, seen.high / scales)
            x, weight = self.graph.op("Mul", x, 1 / scales), weight * scales[:, None]
        return self.graph.product(names[0], x, weight, bias, per_token=per_token)
