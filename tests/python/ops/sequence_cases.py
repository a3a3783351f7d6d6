"""Calls of attention and recurrent layers that both ndloom and PyTorch make."""

import json
import math
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded_sequences.json")

# Three queries and four keys, in two samples and two heads.
MULTI_HEAD = {
    "plain": {},
    "one sequence, causal": {"same": True, "causal": True},
    "batch first, both masks": {"batch_first": True, "mask": "bool", "padding": "bool"},
    "added masks": {"mask": "float", "padding": "float"},
    "mixed masks": {"mask": "float", "padding": "bool"},
    "three weights, no bias": {"apart": True, "bias": False},
    "extra keys": {"extra": True, "zero": True, "mask": "bool", "padding": "bool"},
    "extra keys, causal": {"same": True, "extra": True, "causal": True},
    "no batch": {"batched": False, "padding": "bool"},
}
# Four steps of three sequences.
RECURRENT = {
    "tanh": {"kind": "rnn", "layers": 2},
    "relu, both ways": {"kind": "rnn", "activation": "relu", "bidirectional": True},
    "lstm": {"kind": "lstm", "layers": 2, "batch_first": True},
    "lstm, lengths": {"kind": "lstm", "layers": 2, "bidirectional": True, "lengths": [2, 4, 1]},
    "lstm, projected": {"kind": "lstm", "layers": 2, "projected": 2, "lengths": [4, 1, 3]},
    "gru, lengths": {"kind": "gru", "layers": 2, "bidirectional": True, "lengths": [3, 1, 4]},
    "gru, no bias": {"kind": "gru", "bias": False},
}
GATES = {"rnn": 1, "gru": 3, "lstm": 4}


def wave(shape, phase):
    """Irregular numbers that need no generator."""
    return np.sin((np.arange(math.prod(shape)) + phase + 1.0) ** 2).reshape(shape)


def waves(shapes):
    return {name: wave(shape, 7 * i) for i, (name, shape) in enumerate(shapes.items())}


def multi_head_arrays(case):
    """The arrays that get a gradient, and the masks, of which `mask` is true where it is open."""
    keys = 3 if case.get("same") else 4
    batch = (2,) if case.get("batched", True) else ()
    widths = (4, 3, 5) if case.get("apart") else (4, 4, 4)
    shapes = {}
    for name, length, width in zip(["query", "key", "value"], [3, keys, keys], widths, strict=True):
        if name == "query" or not case.get("same"):
            shapes[name] = (
                (2, length, width) if case.get("batch_first") else (length, *batch, width)
            )
        if case.get("apart"):
            shapes[f"{name}_weight"] = (4, width)
    shapes |= {"output_weight": (4, 4)} | ({} if case.get("apart") else {"input_weight": (12, 4)})
    if case.get("bias", True):
        shapes |= {"input_bias": (12,), "output_bias": (4,)}
    if case.get("extra"):
        shapes |= {"extra_key": (1, 1, 4), "extra_value": (1, 1, 4)}
    masks = {}
    if "mask" in case:
        masks["mask"] = wave((3, keys), 1) if case["mask"] == "float" else ~np.eye(3, keys, 1, bool)
    if "padding" in case:
        added = wave((*batch, keys), 2)
        ignored = (added < 0) & (np.arange(keys) > 0)
        masks["key_padding_mask"] = added if case["padding"] == "float" else ignored
    return waves(shapes), masks


def recurrent_shapes(case, steps=4, batch=3, features=2, units=3):
    """Those of the input, of the state's parts, and of each entry's weights."""
    directions = 2 if case.get("bidirectional") else 1
    entries = case.get("layers", 1) * directions
    rows, width = GATES[case["kind"]] * units, case.get("projected", units)
    state = [(entries, batch, width)] + [(entries, batch, units)] * (case["kind"] == "lstm")
    weights = [
        [(rows, features if entry < directions else directions * width), (rows, width)]
        + [(rows,)] * (2 * case.get("bias", True))
        + [(width, units)] * ("projected" in case)
        for entry in range(entries)
    ]
    return (
        (*((batch, steps) if case.get("batch_first") else (steps, batch)), features),
        state,
        weights,
    )


def recurrent_arrays(case, **sizes):
    """All of them in one list, in the order of `recurrent_shapes`."""
    x, state, weights = recurrent_shapes(case, **sizes)
    shapes = [x, *state, *(shape for entry in weights for shape in entry)]
    return list(waves(dict(enumerate(shapes))).values())


def digest(arrays):
    """A number for each array, which depends on all of its elements."""
    return [float((np.asarray(x) * wave(x.shape, 3)).sum()) for x in arrays]


def recorded(name):
    return json.loads(RECORDED.read_text())[name]
