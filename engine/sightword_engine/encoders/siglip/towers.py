"""SigLIP's two towers as ONNX graphs, written straight from the checkpoint's weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.siglip.graph import Activations, Graph
from sightword_engine.encoders.siglip.merging import LAYERS, Merging
from sightword_engine.encoders.siglip.shape import Shape

Linear = tuple[Array, Array]


def appearance(graph: Graph, early: str, middle: str) -> dict[str, str]:
    """How alike the patches are and how each looks, from the tokens of two layers."""
    op = graph.op
    x = op("LpNormalization", early)
    x = op("LpNormalization", op("Sub", x, op("ReduceMean", x, np.array([1]))))
    return {"likeness": op("MatMul", x, op("Transpose", x, perm=[0, 2, 1])), "look": op("LpNormalization", middle)}


@dataclass(frozen=True)
class Towers:
    """Adds a tower to `graph` and returns its outputs by name."""

    graph: Graph
    weights: Callable[[str], Array]
    shape: Shape
    basis: Mapping[str, Array]  # of regions; empty while it is being fitted

    def vision(self) -> dict[str, str]:
        """Pixels to patch tokens, and how alike the patches are."""
        op, shape = self.graph.op, self.shape
        grid, patch = shape.grid, shape.patch
        x = op("Cast", self.graph.input("pixels", "u1", [grid * patch, grid * patch, 3]), to=1)
        x = op("Transpose", op("Reshape", x, np.array([grid, patch, grid, patch * 3])), perm=[0, 2, 1, 3])
        x = op("Sub", op("Reshape", x, np.array([1, grid * grid, -1])), np.array(127.5))
        prefix = "vision_model.embeddings"
        kernel = self.weights(f"{prefix}.patch_embedding.weight").transpose(2, 3, 1, 0).reshape(-1, shape.width)
        offset = self.weights(f"{prefix}.patch_embedding.bias") + self.weights(f"{prefix}.position_embedding.weight")
        x, merging = op("Add", op("MatMul", x, kernel / 127.5), offset), Merging(self.graph, grid**2, shape.heads)
        merges, seen = [number * shape.layers // 12 for number in LAYERS], {0: x}
        for number in range(shape.layers):
            name = f"vision_model.encoder.layers.{number}"
            x, queries, keys = self._attend(x, name, shape.heads, merging.attention_bias)
            x = self._mlp(
                merging.merged(x, queries, keys) if number in merges else x, f"{name}.layer_norm2", f"{name}.mlp"
            )
            if number + 1 in (shape.shape_layer, shape.look_layer):
                seen[number + 1] = merging.by_patch(x)
        return {
            **appearance(self.graph, seen[shape.shape_layer], seen[shape.look_layer]),
            "tokens": merging.by_patch(self._norm(x, "vision_model.post_layernorm")),
        }

    def pooling(self) -> dict[str, str]:
        """The attention head, over all patches and over each region's own. Row 0 of `members` is the picture."""
        op, head = self.graph.op, "vision_model.head"
        patches, width, heads = self.shape.grid**2, self.shape.width, self.shape.heads
        tokens, look = (self.graph.input(name, "f4", [1, patches, width]) for name in ("tokens", "look"))
        members = self.graph.input("members", "f4", ["pools", patches])
        query, key, value = np.split(self.weights(f"{head}.attention.in_proj_weight"), 3)
        query_bias, _, value_bias = np.split(self.weights(f"{head}.attention.in_proj_bias"), 3)
        # The query is a constant, so it folds into the keys; and values can be projected after pooling.
        probe = (query @ self.weights(f"{head}.probe").ravel() + query_bias).reshape(heads, -1)
        keys = np.einsum("hd,hdc->ch", probe, key.reshape(heads, -1, width)) / np.sqrt(width / heads)
        logits = op("Transpose", op("MatMul", tokens, keys), perm=[2, 0, 1])
        outside = op("Mul", op("Sub", members, np.array(1.0)), np.array(1e4))
        pooled = op("MatMul", op("Softmax", op("Add", logits, outside)), tokens)
        x = op("MatMul", pooled, value.reshape(heads, -1, width).transpose(0, 2, 1))
        x = op("Reshape", op("Transpose", x, perm=[1, 0, 2]), np.array([1, -1, width]))
        weight, bias = self._linear(f"{head}.attention.out_proj")
        x = op("Add", op("MatMul", x, weight), bias + value_bias @ weight)
        x = self._mlp(x, f"{head}.layernorm", f"{head}.mlp")
        full = {"meanings": op("LpNormalization", x), "looks": op("LpNormalization", op("MatMul", members, look))}
        if not self.basis:
            return full
        centred = {name: op("Sub", full[name], self.basis[f"{name}_mean"]) for name in full}
        reduced = [op("LpNormalization", op("MatMul", centred[name], self.basis[name])) for name in full]
        return {**full, "features": op("Concat", *reduced, axis=-1)}

    def text(self) -> dict[str, str]:
        """Token embeddings to a unit vector."""
        op, shape = self.graph.op, self.shape
        x = self.graph.input("embeddings", "f4", [1, shape.tokens, shape.text_width])
        x = op("Add", x, self.weights("text_model.embeddings.position_embedding.weight"))
        for number in range(shape.text_layers):
            name, last = f"text_model.encoder.layers.{number}", number == shape.text_layers - 1
            x = self._mlp(
                self._attend(x, name, shape.text_heads, last_token_only=last)[0], f"{name}.layer_norm2", f"{name}.mlp"
            )
        weight, bias = self._linear("text_model.head")
        x = op("Add", op("MatMul", self._norm(x, "text_model.final_layer_norm"), weight), bias)
        return {"vector": op("LpNormalization", x)}

    def _attend(
        self, x: str, name: str, heads: int, logit_bias: str = "", *, last_token_only: bool = False
    ) -> tuple[str, str, str]:
        """The tokens after a layer's attention, with its queries and keys."""
        op = self.graph.op
        query, key, value = (self._linear(f"{name}.self_attn.{part}_proj") for part in "qkv")
        shift, scale, output = self._smooth(f"{name}.out", self._linear(f"{name}.self_attn.out_proj"))
        weight = np.hstack([query[0], key[0], value[0] / scale])
        bias = np.hstack([query[1], key[1], (value[1] - shift) / scale])
        joined = self._normed_product(x, f"{name}.layer_norm1", (weight, bias))
        queries, keys, values = self.graph.ops(3, "Split", joined, axis=-1, num_outputs=3)
        if last_token_only:
            x, queries = (op("Gather", tensor, np.array([-1]), axis=1) for tensor in (x, queries))
        attended = op("MultiHeadAttention", queries, keys, values, "", "", logit_bias, num_heads=heads)
        return op("Add", x, self.graph.product(f"{name}.out", attended, *output)), queries, keys

    def _mlp(self, x: str, norm: str, name: str) -> str:
        hidden = self.graph.op("FastGelu", self._normed_product(x, norm, self._linear(f"{name}.fc1")))
        update = self.graph.product(name, hidden, *self._linear(f"{name}.fc2"), per_token=True)
        return self.graph.op("Add", x, update)

    def _normed_product(self, x: str, norm: str, linear: Linear) -> str:
        shift, scale, linear = self._smooth(norm, linear)
        return self.graph.product(norm, self._norm(x, norm, shift, scale), *linear)

    def _norm(self, x: str, name: str, shift: Array | float = 0, scale: Array | float = 1) -> str:
        gain, offset = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.graph.op("LayerNormalization", x, gain / scale, (offset - shift) / scale, epsilon=1e-6)

    def _smooth(self, name: str, linear: Linear) -> tuple[Array | float, Array | float, Linear]:
        """SmoothQuant, centred: the same product for an input that arrives as `(x - shift) / scale`."""
        if name not in self.graph.activations:
            return 0, 1, linear
        (weight, bias), seen = linear, self.graph.activations[name]
        reach = np.maximum(seen.high - seen.mean, seen.mean - seen.low)
        scale = np.sqrt(np.maximum(reach, np.median(reach) / 4) / np.maximum(np.abs(weight).max(axis=1), 1e-3))
        scale /= np.median(scale)
        low, high = (seen.low - seen.mean) / scale, (seen.high - seen.mean) / scale
        self.graph.activations[name] = Activations(np.zeros_like(scale), low, high)
        return seen.mean, scale, (weight * scale[:, None], bias + seen.mean @ weight)

    def _linear(self, name: str) -> Linear:
        return self.weights(f"{name}.weight").T, self.weights(f"{name}.bias")
