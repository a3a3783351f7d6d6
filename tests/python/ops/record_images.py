"""Records PyTorch's pooling and resampling. Run it with a Python that has PyTorch."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F

# Our name for the function, the input's shape, and its options as we name them.
SLIDING = {"kernel_size": [3, 2], "stride": 2, "padding": 1, "ceil_mode": True}
CASES = [
    ("max_pool_with_indices", [5, 4], SLIDING),
    ("max_pool_with_indices", [9], {"kernel_size": 3, "stride": 2, "padding": 1, "dilation": 2}),
    ("max_pool_with_indices", [3, 2, 4], {"kernel_size": 2, "stride": [1, 1, 2]}),
    ("adaptive_max_pool_with_indices", [5, 3], {"size": [3, 4]}),
    ("avg_pool", [4, 5], SLIDING),
    ("avg_pool", [4, 5], {**SLIDING, "count_padding": False}),
    ("avg_pool", [4, 5], {**SLIDING, "divisor": 5}),
    ("lp_pool", [7], {"kernel_size": 3, "stride": 2, "p": 3}),
    ("adaptive_avg_pool", [5, 3], {"size": [3, 4]}),
    ("unfold", [3, 4], {"kernel_size": 2, "stride": [1, 2], "padding": [0, 1], "dilation": 2}),
    ("interpolate", [14], {"size": 46}),
    ("interpolate", [4, 5], {"scale": [0.6, 1.5]}),
    ("interpolate", [4, 5], {"size": [6, 2], "mode": "nearest-exact"}),
    ("interpolate", [4, 5], {"size": [3, 3], "mode": "area"}),
    ("interpolate", [5], {"scale": 1.7, "mode": "linear"}),
    ("interpolate", [2, 2, 3], {"size": [3, 1, 4], "mode": "trilinear"}),
    *(
        ("interpolate", [3, 7], {"size": [5, 3], "mode": mode, **option})
        for mode in ("bilinear", "bicubic")
        for option in ({}, {"align_corners": True}, {"antialias": True})
    ),
    ("interpolate", [3, 7], {"scale": [1.2, 0.45], "mode": "bicubic"}),
    ("interpolate", [3, 7], {"scale": [1.7, 0.45], "mode": "bilinear", "antialias": True}),
    *(
        ("grid_sample", shape, {"mode": mode, "padding_mode": outside, "align_corners": aligned})
        for shape, mode in [([3, 4], "nearest"), ([2, 2, 3], "bilinear"), ([3, 4], "bicubic")]
        for outside in ("zeros", "border", "reflection")
        for aligned in (False, True)
    ),
]
BYTES = [
    {"size": [9, 3], "mode": mode, "antialias": antialias}
    for mode in ("bilinear", "bicubic")
    for antialias in (False, True)
]
THEIR_OPTIONS = {
    "count_padding": "count_include_pad",
    "divisor": "divisor_override",
    "p": "norm_type",
    "scale": "scale_factor",
}


def call(name, inputs, options):
    options = {THEIR_OPTIONS.get(key, key): value for key, value in options.items()}
    if name.startswith("adaptive"):
        options["output_size"] = options.pop("size")
    return getattr(F, name.replace("pool", f"pool{inputs[0].ndim - 2}d"))(*inputs, **options)


def written(tensors):
    return [(x.round(decimals=5) if x.is_floating_point() else x).tolist() for x in tensors]


def record(name, shape, options):
    """The gradients are those of half the sum of the squares of the first result."""
    inputs = [torch.randint(1, 10, [1, 1, *shape]).double()]
    if name == "grid_sample":
        reach = 3 if options["padding_mode"] == "reflection" else 1.4
        points = torch.rand([1] * len(shape) + [5, len(shape)], dtype=torch.float64)
        inputs.append(((2 * points - 1) * reach).round(decimals=3))
    results = call(name, [x.requires_grad_() for x in inputs], options)
    results = results if isinstance(results, tuple) else [results]
    gradients = torch.autograd.grad(results[0].square().sum() / 2, inputs)
    return [name, options, written(inputs), written(results), written(gradients)]


def record_bytes(options):
    image = torch.randint(0, 256, [1, 1, 4, 11], dtype=torch.uint8)
    return ["bytes", options, [image.tolist()], [F.interpolate(image, **options).tolist()], []]


if __name__ == "__main__":
    torch.manual_seed(0)
    records = [*(record(*case) for case in CASES), *map(record_bytes, BYTES)]
    lines = [json.dumps(each, separators=(",", ":")) for each in records]
    Path(__file__).with_name("recorded_images.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
