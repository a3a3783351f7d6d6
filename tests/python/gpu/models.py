"""Whole programs that train on a device."""

import ndloom as nl
import numpy as np
from ndloom import mxnet as mx
from ndloom import torch
from ndloom.torch import nn

STEPS = 6


def train(model, optimizer, inputs, labels, device):
    """The losses, through a loader whose workers start after the device has."""
    model.to(device)
    optimizer = optimizer(model.parameters())
    samples = torch.utils.data.TensorDataset(inputs, labels)
    loader = torch.utils.data.DataLoader(samples, len(labels) // 2, num_workers=2, pin_memory=True)
    losses = []
    for _ in range(STEPS // 2):
        for x, y in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(x.to(device)), y.to(device))
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            losses.append(loss.item())
    return losses


def convolutional(device):
    model = nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.AdaptiveAvgPool2d(2), nn.Flatten()),
        nn.Linear(32, 4),
    )
    images = torch.randn(16, 3, 12, 12)
    labels = torch.arange(16) % 4
    return train(model, lambda p: torch.optim.SGD(p, 0.3, momentum=0.9), images, labels, device)


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(11, 16), nn.Linear(16, 11)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)

    def forward(self, tokens):
        mask = nn.Transformer.generate_square_subsequent_mask(8, device=tokens.device)
        return self.head(self.layer(self.table(tokens), mask, is_causal=True))[:, -1]


def transformer(device):
    tokens = torch.randint(11, (16, 8))
    return train(Transformer(), lambda p: torch.optim.AdamW(p, 0.02), tokens, tokens[:, 0], device)


def recurrent(device):
    """A Gluon program, on spectra."""
    context = mx.cpu() if device == "cpu" else mx.gpu()
    layer = mx.gluon.rnn.LSTM(4, layout="NTC", input_size=5)
    layer.initialize(mx.init.Uniform(0.5), ctx=context)
    trainer = mx.gluon.Trainer(layer.collect_params(), "sgd", {"learning_rate": 0.5})
    waves = np.random.default_rng(0).standard_normal((4, 3, 8), "float32")
    loader = mx.gluon.data.DataLoader(mx.gluon.data.ArrayDataset(waves), 4, num_workers=1)
    losses = []
    for _ in range(STEPS):
        for batch in loader:
            native = nl.to_dialect(batch.as_in_context(context), "ndloom")
            spectra = nl.to_dialect(abs(nl.fft.rfft(native)), "mxnet")
            with mx.autograd.record():
                loss = (layer(spectra) - 0.5).square().mean()
            loss.backward()
            trainer.step(1)
            losses.append(float(loss.asscalar()))
    return losses


def run(name, device):
    torch.manual_seed(0)
    mx.random.seed(0)
    with nl.profile() as profile:
        losses = globals()[name](device)
    on_device = [kernel for kernel in profile.kernels if str(kernel.device) != "cpu"]
    fetched = [kernel.bytes_read for kernel in on_device if "download" in kernel.operations]
    return {"losses": losses, "kernels": len(on_device), "fetched": fetched}
