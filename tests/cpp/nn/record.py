"""Run on real PyTorch, it writes what layers_test.cpp compares with.

For each case the file holds the state, as `case:name`, and the results in evaluation mode, as
`case=0` and so on. Its metadata lists each state's names in order.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

torch.manual_seed(0)
line, image, volume = torch.randn(2, 4, 5), torch.randn(2, 4, 4, 3), torch.randn(1, 4, 3, 2, 3)
steps, memory = torch.randn(3, 2, 4), torch.randn(5, 2, 4)
ids = torch.tensor([[0, 4], [2, 2]])
allowed = torch.tensor([[1, 0, 1, 1, 0], [0, 1, 1, 0, 1], [1, 1, 1, 1, 1]]).bool()
padding = torch.tensor([[0, 0, 0, 0, 1], [0, 1, 0, 0, 0]]).bool()
future = torch.ones(3, 3).triu(1).bool()
tensors = {"line": line, "image": image, "volume": volume, "steps": steps, "memory": memory}
tensors |= {"ids": ids, "allowed": allowed, "padding": padding}
names = {}


def record(case, module, *arguments, call=None, **options):
    state = module.eval().state_dict()
    for name, x in state.items():
        if x.is_floating_point():
            x.copy_(torch.rand_like(x) + (0.5 if "running_var" in name else -0.5))
        tensors[f"{case}:{name}"] = x.clone()
    names[case] = " ".join(state)
    results = call(module) if call else module(*arguments, **options)
    for i, x in enumerate(flatten(results)):
        tensors[f"{case}={i}"] = x.detach().contiguous().clone()


def flatten(results):
    return [x for part in results for x in flatten(part)] if type(results) is tuple else [results]


def with_lengths(layer):
    packed = nn.utils.rnn.pack_padded_sequence(memory, [5, 2])
    output, state = layer(packed)
    return nn.utils.rnn.pad_packed_sequence(output)[0], state


def train_twice(layer):
    layer.train()(image)
    return layer(image * 2 + 1), layer.running_mean, layer.running_var


record("linear", nn.Linear(5, 3), line)
record("embedding", nn.Embedding(5, 3), ids)
record("conv1d", nn.Conv1d(4, 2, 3, padding="same", dilation=2, padding_mode="reflect"), line)
record("conv2d", nn.Conv2d(4, 2, (3, 2), (2, 1), 1, groups=2), image)
record("conv3d", nn.Conv3d(4, 1, 2, bias=False), volume[0])
record("transposed", nn.ConvTranspose2d(4, 2, 2, 2, 1, 1, groups=2, dilation=(2, 1)), image)
record("max_pool", nn.MaxPool1d(2, 2, 1, 2, ceil_mode=True), line)
record("avg_pool", nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False), image[0])
record("adaptive_max", nn.AdaptiveMaxPool3d((2, 1, 2)), volume)
record("adaptive_avg", nn.AdaptiveAvgPool2d(2), image)
record("upsample", nn.Upsample(scale_factor=1.5, mode="linear", align_corners=True), line)
record("layer_norm", nn.LayerNorm((4, 5), eps=0.1), line)
record("rms_norm", nn.RMSNorm(5), line * 1e-4)
record("group_norm", nn.GroupNorm(2, 4), line)
record("batch_norm", nn.BatchNorm1d(4, eps=0.1), line)
record("batch_moments", nn.BatchNorm1d(4, affine=False, track_running_stats=False), line)
record("batch_training", nn.BatchNorm2d(4, momentum=0.3), call=train_twice)
record("batch_average", nn.BatchNorm2d(4, momentum=None), call=train_twice)
record("instance_norm", nn.InstanceNorm1d(4), line[0])
record("instance_running", nn.InstanceNorm1d(4, affine=True, track_running_stats=True), line)
record("instance_training", nn.InstanceNorm2d(4, track_running_stats=True), call=train_twice)
record("sequential", nn.Sequential(nn.PReLU(4), nn.Dropout(), nn.Flatten(), nn.Linear(20, 1)), line)

activations = [nn.ReLU(), nn.ReLU6(), nn.Sigmoid(), nn.Tanh(), nn.SiLU(), nn.SELU(), nn.Mish()]
activations += [nn.Hardsigmoid(), nn.Hardswish(), nn.LeakyReLU(), nn.ELU(2), nn.GELU()]
activations += [nn.GELU("tanh"), nn.Softplus(2), nn.Softmax(0), nn.LogSoftmax(-1), nn.Identity()]
record(
    "activations",
    nn.ModuleList(activations),
    call=lambda m: torch.stack([f(line[0] * 4) for f in m]),
)

masks = {"attn_mask": ~allowed, "key_padding_mask": padding, "average_attn_weights": False}
record("attention", nn.MultiheadAttention(4, 2, dropout=0.5), steps, memory, memory, **masks)
unusual = nn.MultiheadAttention(4, 2, 0, False, True, True, kdim=5, vdim=5, batch_first=True)
record("unusual_attention", unusual, steps.transpose(0, 1), line, line, average_attn_weights=False)
encoder = nn.TransformerEncoderLayer(4, 2, 3, activation="gelu", norm_first=True, bias=False)
encoder = nn.TransformerEncoder(encoder, 2, nn.LayerNorm(4), enable_nested_tensor=False)
record("encoder", encoder, memory, src_key_padding_mask=padding)
decoder = nn.TransformerDecoderLayer(4, 2, 3, layer_norm_eps=0.1, batch_first=True)
sequences = steps.transpose(0, 1), memory.transpose(0, 1)
record("decoder", nn.TransformerDecoder(decoder, 1), *sequences, future, ~allowed)

record("rnn", nn.RNN(4, 3, nonlinearity="relu", bias=False, batch_first=True), steps)
record("lstm", nn.LSTM(4, 3, 2, dropout=0.5, bidirectional=True, proj_size=2), call=with_lengths)
record("gru", nn.GRU(4, 4), steps, memory[:1])
record("rnn_cell", nn.RNNCell(4, 3), steps[0])
record("lstm_cell", nn.LSTMCell(4, 4), steps[0], (steps[1], steps[2]))
record("gru_cell", nn.GRUCell(4, 3, bias=False), steps[0])

save_file(tensors, Path(__file__).with_name("recorded.safetensors"), names)
