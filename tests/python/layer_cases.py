"""Layers to compare with PyTorch's. Run this with a Python that has PyTorch to record them anew.

Weights and inputs follow a formula, and a result is kept as its shape and one weighted sum.
"""

import json
import math
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).parent / "nn/recorded_layers.json"

# A layer, its inputs' shapes, and its call if that is not `m(*inputs)`. Where PyTorch's spelling
# differs, it follows a "|".
IMAGES, STEPS, MEMORY = (2, 4, 7, 6), (5, 2, 4), (3, 2, 4)
CASES = [
    ("Linear(4, 3)", [STEPS]),
    ("Linear(4, 3, bias=False)", [(4,)]),
    ("Embedding(5, 3, -2)", [], "m(tensor([[0, 3], [4, 0]]))"),
    ("Embedding(5, 3, max_norm=0.5, norm_type=1.0)", [], "m(tensor([1, 2]))"),
    ("Embedding(5, 3, scale_grad_by_freq=True)", [], "m(tensor([1, 1, 2]))"),
    ("PReLU()", [(3,)]),
    ("PReLU(4)", [IMAGES]),
    ("Conv1d(4, 2, 3, 2, 1, padding_mode='circular')", [(4, 9)]),
    ("Conv2d(4, 6, (3, 2), (2, 1), (1, 0), dilation=(1, 2), groups=2)", [IMAGES]),
    ("Conv2d(4, 2, 3, padding='same', padding_mode='reflect', bias=False)", [IMAGES]),
    ("Conv2d(4, 2, 2, padding_after=1) | Conv2d(4, 2, 2, padding='same')", [IMAGES]),
    ("Conv3d(2, 3, 2, padding='valid')", [(1, 2, 3, 4, 3)]),
    ("ConvTranspose1d(4, 2, 3, dilation=2)", [(2, 4, 5)]),
    ("ConvTranspose2d(4, 6, 3, 2, 1, output_padding=(1, 0), groups=2)", [IMAGES]),
    ("ConvTranspose3d(2, 3, 2, 2, bias=False)", [(2, 2, 3, 2)]),
    ("MaxPool1d(2, dilation=2)", [(3, 9)]),
    ("MaxPool2d(3, 2, 1, ceil_mode=True)", [IMAGES]),
    ("MaxPool2d(2)", [(4, 7, 6)]),
    ("MaxPool3d((2, 3, 1))", [IMAGES]),
    ("AvgPool1d(3, 1, 1)", [STEPS]),
    ("AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False)", [IMAGES]),
    ("AvgPool3d(2)", [(1, *IMAGES)]),
    *((f"Adaptive{kind}Pool1d(3)", [STEPS]) for kind in ("Max", "Avg")),
    *((f"Adaptive{kind}Pool2d((3, 1))", [IMAGES]) for kind in ("Max", "Avg")),
    *((f"Adaptive{kind}Pool3d(2)", [IMAGES]) for kind in ("Max", "Avg")),
    ("BatchNorm1d(3, 0.1, None)", [(5, 3), (4, 3, 2)], "m(x), m(y), m.eval()(x)"),
    ("BatchNorm2d(4, momentum=0.3)", [IMAGES], "m(x), m.eval()(x)"),
    ("BatchNorm2d(4, track_running_stats=False)", [IMAGES], "m(x), m.eval()(x)"),
    ("BatchNorm3d(2, affine=False)", [(2, *IMAGES)]),
    ("InstanceNorm1d(2)", [STEPS], "m(x), m.eval()(x)"),
    ("InstanceNorm2d(4, affine=True, track_running_stats=True)", [IMAGES], "m(x), m.eval()(x)"),
    ("InstanceNorm3d(2, 0.1)", [IMAGES]),
    ("GroupNorm(2, 4, 0.1)", [IMAGES]),
    ("GroupNorm(4, 4, affine=False)", [IMAGES]),
    ("LayerNorm((7, 6), 0.1)", [IMAGES]),
    ("LayerNorm(4, bias=False)", [STEPS]),
    ("LayerNorm(4, elementwise_affine=False)", [STEPS]),
    ("RMSNorm((2, 4), 0.1)", [STEPS]),
    ("RMSNorm(4, 1e-5, elementwise_affine=False)", [STEPS]),
    *(
        (layer, [STEPS], "m(8 * x)")
        for layer in (
            *("ReLU()", "ReLU6()", "LeakyReLU(0.2)", "ELU(0.5)", "SELU()", "GELU()"),
            *("GELU('tanh')", "SiLU()", "Mish()", "Sigmoid()", "Tanh()", "Hardswish()"),
            *("Hardsigmoid()", "Softplus(2.0)", "GLU(1)", "Softmax(0)", "LogSoftmax(1)"),
            *("Identity()", "Flatten()", "Flatten(0, 1)", "Unflatten(-1, (2, 2))"),
        )
    ),
    ("Upsample(scale_factor=2)", [IMAGES]),
    (
        "Upsample((9, 4), mode='linear', align_corners=True)"
        " | Upsample((9, 4), mode='bilinear', align_corners=True)",
        [IMAGES],
    ),
    ("PixelShuffle(2)", [IMAGES]),
    ("MultiheadAttention(4, 2, 0.5).eval()", [STEPS], "m(x)[0] | m(x, x, x)[0]"),
    (
        "MultiheadAttention(4, 2, kdim=3, vdim=2, add_bias_kv=True, add_zero_attn=True)",
        [STEPS, (3, 2, 3), (3, 2, 2)],
        "m(x, y, z, key_padding_mask=above(2, 3), return_weights=True)"
        " | m(x, y, z, key_padding_mask=above(2, 3), average_attn_weights=False)",
    ),
    (
        "MultiheadAttention(4, 1, bias=False, batch_first=True)",
        [(2, 5, 4), (2, 3, 4)],
        "m(x, y, mask=~above(5, 3))[0] | m(x, y, y, attn_mask=above(5, 3))[0]",
    ),
    ("TransformerEncoderLayer(4, 2, 6).eval()", [STEPS], "m(x, causal=True) | m(x, above(5, 5))"),
    (
        "TransformerEncoder(TransformerEncoderLayer(4, 2, 6, 0.0, 'gelu', layer_norm_eps=0.1,"
        " batch_first=True, norm_first=True, bias=False), 2, LayerNorm(4))",
        [(2, 5, 4)],
        "m(x, key_padding_mask=above(2, 5)) | m(x, None, above(2, 5))",
    ),
    (
        "TransformerDecoder(TransformerDecoderLayer(4, 2, 6, 0.0), 1)",
        [STEPS, MEMORY],
        "m(x, y, mask=~above(5, 5), memory_key_padding_mask=above(2, 3))"
        " | m(x, y, above(5, 5), memory_key_padding_mask=above(2, 3))",
    ),
    (
        "TransformerDecoderLayer(4, 2, 6, 0.0, PReLU(), norm_first=True)",
        [STEPS, MEMORY],
        "m(x, y, memory_mask=~above(5, 3)) | m(x, y, memory_mask=above(5, 3))",
    ),
    ("RNN(4, 3, 2, nonlinearity='relu', batch_first=True)", [STEPS, (2, 5, 3)]),
    ("GRU(4, 3, 2, bias=False, dropout=0.5, bidirectional=True).eval()", [STEPS]),
    ("GRU(4, 3)", [STEPS], "m(x, lengths=tensor([5, 2]))[1] | m(packed(x, [5, 2]))[1]"),
    ("LSTM(4, 3)", [(5, 4)]),
    (
        "LSTM(4, 3, 2, bidirectional=True, proj_size=2)",
        [STEPS, (4, 2, 2), (4, 2, 3)],
        "m(x, (y, z))",
    ),
    ("RNNCell(4, 3, False, 'relu')", [(2, 4), (2, 3)]),
    ("LSTMCell(4, 3)", [(2, 4), (2, 3), (2, 3)], "m(x, (y, z))"),
    ("GRUCell(4, 3)", [(4,)]),
    ("Sequential(Conv2d(4, 2, 3), BatchNorm2d(2), ReLU(), Sequential(Linear(4, 2)))", [IMAGES]),
]

# Large enough for their first values to show the distribution.
FRESH = [
    "Linear(30, 400)",
    "Embedding(400, 30)",
    "PReLU(3)",
    "Conv2d(8, 400, 3, groups=2)",
    "ConvTranspose1d(8, 400, 3, groups=2)",
    "BatchNorm1d(3)",
    "LayerNorm(3)",
    "MultiheadAttention(400, 2, add_bias_kv=True)",
    "MultiheadAttention(40, 2, kdim=20)",
    "LSTM(20, 100, proj_size=10)",
    "GRUCell(20, 150)",
]


def pattern(shape, seed):
    return np.sin(np.arange(1, math.prod(shape) + 1) ** 1.5 + seed).reshape(shape)


def flattened(results):
    if isinstance(results, tuple):
        return [x for part in results for x in flattened(part)]
    return [results]


def summary(x):
    return [list(x.shape), float((np.array(x.tolist()) * pattern(x.shape, 0.5)).sum())]


def run(case, nn, tensor, side, **helpers):
    """The layer's outputs, gradients and later state. `side` is 0 for ndloom and -1 for PyTorch."""
    layer, shapes, call = (*case, "m(*inputs)")[:3]
    module = eval(layer.split(" | ")[side], dict(vars(nn))).to(dtype=tensor(np.ones(1)).dtype)
    module.load_state_dict(
        {
            name: tensor(pattern(x.shape, len(name)) + 2 * name.endswith("var"))
            for name, x in module.state_dict().items()
            if not name.endswith("tracked")
        }
    )
    inputs = [tensor(pattern(shape, i), requires_grad=True) for i, shape in enumerate(shapes)]
    scope = dict(zip("xyz", inputs, strict=False), m=module, inputs=inputs, tensor=tensor)
    scope["above"] = lambda *shape: tensor(np.triu(np.ones(shape, bool), 1))
    outputs = flattened(eval(call.split(" | ")[side], scope | helpers))
    sum((y * tensor(pattern(y.shape, 2))).sum() for y in outputs).backward()
    return {
        "outputs": {str(i): summary(y) for i, y in enumerate(outputs)},
        "input gradients": {str(i): summary(x.grad) for i, x in enumerate(inputs)},
        "gradients": {name: summary(x.grad) for name, x in module.named_parameters()},
        "state": {name: summary(x) for name, x in module.state_dict().items()},
    }


def first_values(layer, nn):
    """Each tensor's mean and deviation, and whether it reaches further than a uniform draw."""
    state = eval(layer, dict(vars(nn))).state_dict()
    arrays = {name: np.array(x.tolist(), float) for name, x in state.items()}
    return {
        name: [x.mean(), x.std(), bool(abs(x).max() > 2 * x.std())] for name, x in arrays.items()
    }


if __name__ == "__main__":
    import torch

    torch.manual_seed(0)
    packed = torch.nn.utils.rnn.pack_padded_sequence
    results = {case[0]: run(case, torch.nn, torch.tensor, -1, packed=packed) for case in CASES}
    results |= {f"new {layer}": first_values(layer, torch.nn) for layer in FRESH}
    rounded = json.loads(json.dumps(results), parse_float=lambda x: float(f"{float(x):.9g}"))
    lines = [f"{json.dumps(k)}:{json.dumps(v, separators=(',', ':'))}" for k, v in rounded.items()]
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
