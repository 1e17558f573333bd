"""Turns a BERT checkpoint into an 8-bit ONNX graph from token vectors to hidden states.

The vocabulary's vectors stay out of it: they are most of a multilingual model, and few are ever needed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]

FUSED = "com.microsoft"
# Seven bits, because processors without VNNI overflow when they add two full 8-bit products.
WEIGHT_RANGE = 63


class _Graph:
    def __init__(self, tensor: Callable[[str], Array]) -> None:
        self.tensor = tensor
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array, domain: str = "", **attributes: Any) -> str:
        output = f"node{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, x: str, name: str) -> str:
        weight = self.tensor(f"{name}.weight").T
        scale = np.abs(weight).max(axis=0) / WEIGHT_RANGE
        rounded = np.round(weight / scale).astype(np.int8)
        bias = self.tensor(f"{name}.bias")
        return self.add("DynamicQuantizeMatMul", x, rounded, scale, "", bias, domain=FUSED)

    def add_and_normalise(self, x: str, skip: str, name: str) -> str:
        weight, bias = (self.tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.add("LayerNormalization", self.add("Add", x, skip), weight, bias, epsilon=1e-12)


def build(tensor: Callable[[str], Array], layers: int, heads: int) -> bytes:
    """`tensor` reads the checkpoint by name. Inputs `tokens` and `positions` are shaped (1, length, width)."""
    graph = _Graph(tensor)
    x = graph.add_and_normalise("tokens", "positions", "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        parts = [graph.linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = graph.add("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)
        name = f"{layer}.attention.output"
        x = graph.add_and_normalise(graph.linear(attended, f"{name}.dense"), x, name)
        inner = graph.add("Gelu", graph.linear(x, f"{layer}.intermediate.dense"), domain=FUSED)
        x = graph.add_and_normalise(graph.linear(inner, f"{layer}.output.dense"), x, f"{layer}.output")
    shape = (1, "length", len(tensor("embeddings.LayerNorm.bias")))
    *inputs, output = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in ("tokens", "positions", x)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
