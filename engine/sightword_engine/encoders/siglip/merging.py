"""Token merging: the later layers of the vision tower work on fewer tokens, each standing for several patches.

A token is cheap to lose if it draws little attention, and one that draws more has nearly its key. Those that cost
less than the tower's input `tolerance` go into their nearest survivors, so a plain picture keeps fewer than a busy one.
Attention then weighs each token by its patches, as if they were all still there.
"""

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders.siglip.graph import Graph

LAYERS = (3, 5, 7, 9)  # of twelve. Tokens are merged between their attention and their MLP; any earlier costs dearly
FEWEST = 12  # tokens


class Merging:
    """Follows the tokens of one tower as it is written."""

    def __init__(self, graph: Graph, patches: int, heads: int) -> None:
        self._op, self._ops, self._heads = graph.op, graph.ops, heads
        self._tolerance = self._op("Div", graph.input("tolerance", "f4", [1]), np.array(float(patches)))
        self._fewest = np.array([min(FEWEST, patches)])
        self._sizes: str | Array = np.ones((1, patches), "f4")
        self._token_of_patch: str | Array = np.arange(patches)
        self.attention_bias = ""

    def merged(self, x: str, queries: str, keys: str) -> str:
        """Fewer tokens in the place of `x`."""
        op = self._op
        unit = op("LpNormalization", op("Squeeze", keys, np.array([0])))
        cosines = op("Gemm", unit, unit, transB=1)
        costs = self._costs(cosines, self._attention(queries, keys))
        count = op("Max", op("ReduceSum", op("Cast", op("Greater", costs, self._tolerance), to=7)), self._fewest)
        survivors = self._ops(2, "TopK", costs, count)[1]
        nearness = op("Gather", op("Add", cosines, op("EyeLike", cosines)), survivors)
        targets = op("ArgMax", nearness, axis=0, keepdims=0)
        members = op("Mul", op("OneHot", targets, count, np.array([0.0, 1.0]), axis=0), self._sizes)
        sizes = op("ReduceSum", members, np.array([1]))
        self._sizes = op("Transpose", sizes)
        self._token_of_patch = op("Gather", targets, self._token_of_patch)
        square = op("Concat", np.array([1, 1]), count, count, axis=0)
        self.attention_bias = op("Expand", op("Log", self._sizes), square)
        return op("MatMul", op("Div", members, sizes), x)

    def by_patch(self, x: str) -> str:
        """Each patch's token."""
        return self._op("Gather", x, self._token_of_patch, axis=1)

    def _attention(self, queries: str, keys: str) -> str:
        """What each token gets from the mean query, which tells as much as all queries do: (1, tokens)."""
        op = self._op
        mean = op("MatMul", op("LpNormalization", self._sizes, p=1), queries)
        products = op("Reshape", op("Mul", keys, mean), np.array([0, 0, self._heads, -1]))
        scale = op("Sqrt", op("Cast", op("Shape", products, start=3), to=1))
        logits = op("Div", op("ReduceSum", products, np.array([3]), keepdims=0), scale)
        return op("Mul", self._sizes, op("ReduceMean", op("Softmax", logits, axis=1), np.array([2]), keepdims=0))

    def _costs(self, cosines: str, weights: str) -> str:
        """Ward's criterion, for merging each token into one of more weight."""
        op = self._op
        inverse = op("Reciprocal", op("Add", weights, np.array(1e-9)))
        own = op("Transpose", inverse)
        pairs = op("Div", op("Sub", np.array(1.0), cosines), op("Add", own, inverse))
        lighter = op("Cast", op("GreaterOrEqual", inverse, own), to=1)
        return op("ReduceMin", op("Add", pairs, op("Mul", lighter, np.array(1e3))), np.array([1]), keepdims=0)
