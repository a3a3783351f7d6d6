"""Shapes, found by running a graph on arrays that have no elements."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import autograd
from .. import ndarray as nd
from .._placement import SHAPES_ONLY
from ..base import MXNetError
from ..ndarray._custom import blank_outputs, properties_of
from ..ndarray._operator import as_tuple
from ..ndarray._recurrent import packed_shapes
from ._attributes import declared_shape
from ._calls import call_of, has_open_shape
from ._graph import Entry, Node
from ._operators import Settings
from ._types import infer_types

Shape = tuple[int, ...]
_Rule = Callable[[Shape, Settings], Mapping[str, Shape]]


def _dense(data: Shape, s: Settings) -> dict[str, Shape]:
    inputs = math.prod(data[1:]) if s["flatten"] else data[-1]
    return {"weight": (s["num_hidden"], inputs), "bias": (s["num_hidden"],)}


def _filters(rows: int, columns: int, s: Settings) -> dict[str, Shape]:
    weight = (rows, columns // s["num_group"], *as_tuple(s["kernel"]))
    return {"weight": weight, "bias": (s["num_filter"],)}


def _per_channel(count: int) -> dict[str, Shape]:
    return dict.fromkeys(("gamma", "beta", "moving_mean", "moving_var"), (count,))


def _rnn_parts(data: Shape, s: Settings) -> list[Shape]:
    sizes = (s["state_size"], s["num_layers"], bool(s["bidirectional"]), s["projection_size"])
    return list(packed_shapes(s["mode"], data[2], *sizes).values())


def _rnn(data: Shape, s: Settings) -> dict[str, Shape]:
    leading = (s["num_layers"] * (1 + bool(s["bidirectional"])), data[1])
    return {
        "parameters": (sum(map(math.prod, _rnn_parts(data, s))),),
        "state": (*leading, s["projection_size"] or s["state_size"]),
        "state_cell": (*leading, s["state_size"]),
        "sequence_length": data[1:2],
    }


def _class_labels(data: Shape, s: Settings) -> dict[str, Shape]:
    return {"label": (data[0], *data[2:]) if s["multi_output"] else data[:-1]}


# From the shape of the first input, those of the others.
_RULES: dict[str, _Rule] = {
    "FullyConnected": _dense,
    "Convolution": lambda data, s: _filters(s["num_filter"], data[1], s),
    "Deconvolution": lambda data, s: _filters(data[1], s["num_filter"], s),
    "UpSampling": lambda data, s: {"weight": (data[1], 1, *[2 * s["scale"] - s["scale"] % 2] * 2)},
    "Embedding": lambda _, s: {"weight": (s["input_dim"], s["output_dim"])},
    "GroupNorm": lambda _, s: _per_channel(s["num_groups"]),
    "RNN": _rnn,
    "SoftmaxOutput": _class_labels,
    **dict.fromkeys(
        ("BatchNorm", "SyncBatchNorm", "LayerNorm", "InstanceNorm", "LeakyReLU"),
        lambda data, s: _per_channel(data[s.get("axis", min(1, len(data) - 1))]),
    ),
    **dict.fromkeys(
        (f"{kind}RegressionOutput" for kind in ("Linear", "Logistic", "MAE")),
        lambda data, _: {"label": data[:1] if data[1:] == (1,) else data},
    ),
    **dict.fromkeys(
        ("SequenceMask", "SequenceLast", "SequenceReverse"),
        lambda data, s: {"sequence_length": (data[1 - s["axis"]],)},
    ),
}
_SAME_SHAPES = ("elemwise_", "add_n", "_plus", "_minus", "_mul", "_div", "_maximum", "_minimum")
_KEEP_THE_SHAPE = ("cast", "amp_cast", "stop_gradient", "BlockGrad", "identity", "_copy")


def _pooled(x: Sequence[Shape], s: Settings) -> list[Shape]:
    size = (as_tuple(s["pooled_size"]) * 2)[:2]
    return [(x[1][0], x[0][1] // (math.prod(size) if s.get("position_sensitive") else 1), *size)]


_LIKE_THE_FIRST = """
box_nms SequenceReverse fill_element_0index index_copy linalg_potrf linalg_potri linalg_inverse
"""
# Settings that give the same shape, and read no elements.
_HARMLESS: dict[str, Settings] = {"take": {"mode": "clip"}, "resize": {"interp": 0}}
# The results' shapes, for operators that cannot run without reading elements.
_RESULTS: dict[str, Callable[[Sequence[Shape], Settings], list[Shape]]] = {
    "ROIPooling": _pooled,
    "ROIAlign": _pooled,
    "CTCLoss": lambda x, _: [x[0][1:2]],
    **dict.fromkeys(_LIKE_THE_FIRST.split(), lambda x, _: [x[0]]),
    "linalg_trsm": lambda x, _: [x[1]],
    "linalg_extracttrian": lambda x, s: [
        (*x[0][:-2], math.comb(x[0][-1] - abs(s["offset"]) + 1, 2))
    ],
    "linalg_maketrian": lambda x, s: [
        (*x[0][:-1], *[math.isqrt(2 * x[0][-1]) + abs(s["offset"])] * 2)
    ],
    "linalg_det": lambda x, _: [x[0][:-2] or (1,)],
    "linalg_slogdet": lambda x, _: [x[0][:-2] or (1,)] * 2,
    "linalg_syevd": lambda x, _: [x[0], x[0][:-1]],
    "linalg_gelqf": lambda x, _: [x[0], (*x[0][:-1], x[0][-2])],
    "boolean_mask": lambda x, _: [],
    "bipartite_matching": lambda x, _: [x[0][:-1], (*x[0][:-2], x[0][-1])],
    "MultiBoxTarget": lambda x, _: [(x[1][0], n * x[0][1]) for n in (4, 4, 1)],
    "MultiBoxDetection": lambda x, _: [(x[0][0], x[0][2], 6)],
}


class _Inference:
    def __init__(self, nodes: Sequence[Node], types: Mapping[Entry, Any], open_length: int) -> None:
        self.nodes, self.types, self.open_length = nodes, types, open_length
        self.arrays: dict[Entry, nd.NDArray] = {}

    def run(self, given: Mapping[str, Shape]) -> dict[Entry, Shape]:
        for node in self.nodes:
            if not node.operator:
                self._offer((node, 0), given.get(node.name) or declared_shape(node.attributes))
        count = -1
        while count < len(self.arrays):
            count = len(self.arrays)
            for node in self.nodes:
                if node.operator and (node, 0) not in self.arrays:
                    self._visit(node)
        return {entry: array.shape for entry, array in self.arrays.items()}

    def _offer(self, entry: Entry, shape: Sequence[int]) -> None:
        """Settles a shape that is still free."""
        while entry[0].kind in _KEEP_THE_SHAPE:
            entry = entry[0].inputs[0]
        is_free = not entry[0].operator or has_open_shape(entry[0])
        if is_free and entry not in self.arrays and min(shape, default=0) > 0:
            self.arrays[entry] = nd.empty(tuple(shape), SHAPES_ONLY, self.types[entry])

    def _visit(self, node: Node) -> None:
        assert node.operator is not None
        settings = {**node.operator.defaults, **node.settings}
        if has_open_shape(node):
            self._offer((node, 0), [length or self.open_length for length in settings["shape"]])
            return
        shapes = [self.arrays[x].shape if x in self.arrays else () for x in node.inputs]
        try:
            if not all(shapes):
                self._complete_inputs(node, shapes, settings)
            if all(entry in self.arrays for entry in node.inputs):
                results = self._results(node, [self.arrays[x] for x in node.inputs], settings)
                self.arrays.update(((node, index), x) for index, x in enumerate(results))
        except (IndexError, TypeError, ZeroDivisionError) as error:
            raise MXNetError(f"node {node.name!r}: its settings do not suit {shapes}") from error

    def _complete_inputs(self, node: Node, shapes: Sequence[Shape], settings: Settings) -> None:
        wanted: Sequence[Sequence[int]] = ()
        if node.kind.startswith(_SAME_SHAPES):
            wanted = [max(shapes)] * len(shapes)
        elif shapes[0] and node.kind == "Custom":
            properties = properties_of(node.settings)
            arguments = [list(shape) for shape in shapes[: len(properties.list_arguments())]]
            inputs, _, *states = properties.infer_shape(arguments)
            wanted = [*inputs, *(states[0] if states else ())]
        elif shapes[0] and node.kind in _RULES:
            by_role = _RULES[node.kind](shapes[0], settings)
            wanted = [by_role.get(role, ()) for role in node.roles]
            if node.kind == "RNN" and (joined := node.inputs[1][0]).kind == "concat":
                parts = zip(joined.inputs, _rnn_parts(shapes[0], settings), strict=False)
                for (flat, _), shape in parts:
                    self._offer(flat.inputs[0] if flat.inputs else (flat, 0), shape)
        for entry, offered in zip(node.inputs, wanted, strict=False):
            self._offer(entry, offered)

    def _results(self, node: Node, arrays: list[nd.NDArray], settings: Settings) -> Sequence[Any]:
        if node.kind == "Custom":
            properties = properties_of(node.settings)
            return blank_outputs(properties, arrays[: len(properties.list_arguments())])
        if node.kind in _RESULTS:
            shapes = _RESULTS[node.kind]([x.shape for x in arrays], settings)
            return [nd.empty(shape, SHAPES_ONLY, arrays[0].dtype) for shape in shapes]
        if node.kind.startswith("sample_") and node.kind != "sample_multinomial":
            return [nd.empty((*arrays[0].shape, *as_tuple(settings["shape"])), SHAPES_ONLY)]
        if node.kind == "RNN" and settings["use_sequence_length"]:
            roles = dict(zip(node.roles[:-1], arrays, strict=False))
            result = nd.RNN(**roles, **{**node.settings, "use_sequence_length": False})
            return result if isinstance(result, list) else [result]
        return call_of(node, _HARMLESS.get(node.kind))(arrays)


def infer_shapes(
    nodes: Sequence[Node], shapes: Mapping[str, Shape], dtypes: Mapping[str, Any]
) -> dict[Entry, Shape]:
    """The shape of each entry that the given variables decide."""
    types = infer_types(nodes, dtypes)
    with SHAPES_ONLY, autograd.pause():
        found = _Inference(nodes, types, 0).run(shapes)
        if all((node, 0) in found for node in nodes if has_open_shape(node)):
            return found
        # What is still open is a batch's size, and so one of the lengths that are known.
        lengths = dict.fromkeys(length for shape in found.values() for length in shape)
        for length in sorted(lengths, key=lambda each: each == 1):
            with contextlib.suppress(MXNetError):
                return _Inference(nodes, types, length).run(shapes)
    return found
