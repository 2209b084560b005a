"""A small builder of ONNX graphs whose matrix products are float or smoothed int8."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sightword_engine.arrays import Array

MICROSOFT_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention", "SkipLayerNormalization"}

# Rounding the inputs of these two causes most of the int8 error, above all on drawings and plain skies (cosine 0.96
# against 0.997). So what is rounded away goes through a second product.
FINE = {"vision_model.encoder.layers.0.out", "vision_model.encoder.layers.0.layer_norm2"}


@dataclass(frozen=True)
class Activations:
    """What calibration saw at the input of one matrix product, per channel."""

    mean: Array
    low: Array
    high: Array


class Graph:
    """Collects nodes. A product without `activations` stays float, as all do during calibration."""

    def __init__(self, activations: Mapping[str, Activations] | None = None) -> None:
        self.activations = dict(activations or {})
        self.product_inputs: dict[str, str] = {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def input(self, name: str, dtype: str, shape: list[int | str]) -> str:
        """Declare an input."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node with one output. Arrays among the inputs become constants."""
        return self.ops(1, kind, *inputs, **attributes)[0]

    def ops(self, outputs: int, kind: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        """Add a node with several outputs."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [f"t{len(self._nodes)}_{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind in MICROSOFT_OPERATORS else None
        self._nodes.append(helper.make_node(kind, names, results, domain=domain, **attributes))
        return results

    def product(self, name: str, x: str, weight: Array, bias: Array, *, per_token: bool = False) -> str:
        """`x @ weight + bias`, with `weight` of shape (inputs, outputs).

        With `per_token`, each token is quantised on its own scale, so that a few huge tokens do
        not flatten the rest.
        """
        if name not in self.activations:
            self.product_inputs[name] = x
            return self.op("Add", self.op("MatMul", x, weight), bias)
        integers, scales = quantise(weight)
        # The mean input passes through the rounding error of the weights: take that out again.
        bias = bias + self.activations[name].mean @ (weight - integers * scales)
        if name in FINE:
            rest = self.op("Sub", x, self.op("DequantizeLinear", *self.ops(3, "DynamicQuantizeLinear", x)))
            coarse = self.op("DynamicQuantizeMatMul", x, integers, scales, "", bias)
            return self.op("Add", coarse, self.op("DynamicQuantizeMatMul", rest, integers, scales))
        if not per_token:
            return self.op("DynamicQuantizeMatMul", x, integers, scales, "", bias)
        peak = self.op("Max", self.op("ReduceMax", x, np.array([-1])), np.array(1, "f4"))
        y = self.op("DynamicQuantizeMatMul", self.op("Div", x, peak), integers, scales)
        return self.op("Add", self.op("Mul", y, peak), bias)

    def model(self, outputs: Mapping[str, str]) -> onnx.ModelProto:
        """The finished model; `outputs` maps public names to values."""
        nodes = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes + nodes, "siglip", self._inputs, results)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        model.graph.initializer.extend(self._constants)  # one by one: protobuf cannot copy 2 GB at once
        return model

    def _constant(self, value: Array) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value.astype("f4") if value.dtype == "f8" else value, name))
        return name


def quantise(weight: Array) -> tuple[Array, Array]:
    """Int8 weights and a scale for each column, chosen so that no CPU can saturate.

    Without VNNI, x86 adds two neighbouring u8 x s8 products in 16 bits. That is exact while two
    neighbouring weights sum to at most 128 in size, which costs half a bit of precision where the
    usual 7-bit weights cost a whole one. Every CPU then computes the same integers.
    """
    pair_sums = np.abs(weight[0::2] + weight[1::2]).max(axis=0)
    scales = np.maximum(np.maximum(pair_sums, np.abs(weight).max(axis=0)), 1e-12) / 127
    return np.rint(weight / scales).astype("i1"), scales.astype("f4")
