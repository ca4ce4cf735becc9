"""Runs an encoder's matrix products in 8-bit integers, through ONNX Runtime.

Each linear layer is swapped by itself, so this suits any architecture and needs no export. Plain
int8 loses about a point, since a few of a transformer's channels and subwords are far larger than
the rest. So each channel is centred and evened out first (Xiao et al., 2023, SmoothQuant), and each
subword has a scale of its own.
"""

from __future__ import annotations

from typing import Any

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

_ZERO = 128  # an activation's zero, as an unsigned byte


def quantise(encoder: Any, windows: Any) -> None:
    """`windows` are the encoder's inputs for a sample. The large channels show on any text."""
    inputs: dict[Any, Any] = {}
    layers = {name: m for name, m in encoder.named_modules() if isinstance(m, nn.Linear)}
    hooks = [
        layer.register_forward_pre_hook(lambda m, given: inputs.update({m: given[0]}))
        for layer in layers.values()
    ]
    with torch.no_grad():
        encoder(**windows)
        for hook in hooks:
            hook.remove()
        for name, layer in layers.items():
            if layer in inputs and inputs[layer].dim() == 3:
                encoder.set_submodule(name, _Linear(layer, inputs[layer].flatten(0, 1)))


class _Linear(nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any, sample: Any) -> None:
        super().__init__()
        weights, centre = layer.weight.T, sample.mean(0)
        spread = (sample - centre).square().mean(0).sqrt()
        spread = spread.clamp(min=spread.mean().item() + 1e-9)
        evening = (weights.square().mean(1).sqrt().clamp(min=1e-9) / spread).sqrt()
        bias = centre @ weights + (0 if layer.bias is None else layer.bias)
        weights = weights / evening[:, None]
        # AVX2 sums adjacent products in 16 bits, so two adjacent weights may add up to 128.
        pairs = nn.functional.pad(weights, (0, 0, 0, len(weights) % 2)).unflatten(0, (-1, 2)).sum(1)
        unit = torch.maximum(weights.abs().amax(0), pairs.abs().amax(0)).clamp(min=1e-9) / 127
        constants = {
            "centre": centre,
            "evening": evening,
            "weights": (weights / unit).round().to(torch.int8),
            "unit": unit,
            "bias": bias,
            "step": torch.tensor(1 / 127),
            "zero": torch.tensor(_ZERO, dtype=torch.uint8),
            "least": torch.tensor(1e-9),
        }
        self._session = _session({name: t.contiguous().numpy() for name, t in constants.items()})

    def forward(self, states: Any) -> Any:
        (result,) = self._session.run(None, {"x": states.flatten(0, -2).contiguous().numpy()})
        return torch.from_numpy(result).unflatten(0, states.shape[:-1])


def _session(constants: dict[str, Any]) -> Any:
    node = helper.make_node
    nodes = [
        node("Sub", ["x", "centre"], ["centred"]),
        node("Mul", ["centred", "evening"], ["even"]),
        node("Abs", ["even"], ["sizes"]),
        node("ReduceMax", ["sizes"], ["largest"], axes=[1]),
        node("Max", ["largest", "least"], ["scale"]),
        node("Div", ["even", "scale"], ["scaled"]),
        node("QuantizeLinear", ["scaled", "step", "zero"], ["bytes"]),
        node(
            "MatMulIntegerToFloat",
            ["bytes", "weights", "step", "unit", "zero"],
            ["product"],
            domain="com.microsoft",
        ),
        node("Mul", ["product", "scale"], ["rescaled"]),
        node("Add", ["rescaled", "bias"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, None])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, None])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # threads take whole batches
    options.enable_cpu_mem_arena = False  # each layer would keep its own
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
