"""The networks that are timed, as PyTorch's users write them. Import it once `torch` is there."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def seeded(model: Any) -> Any:
    """Gives it the same weights in every library, at which signals keep their size."""
    generator = np.random.default_rng(0)
    for name, x in model.named_parameters():
        noise = generator.random(tuple(x.shape), np.float32) - np.float32(0.5)
        if x.ndim > 1:
            values = noise * np.float32((16 * len(x) / x.numel()) ** 0.5)
        else:
            values = noise / 10 + name.endswith("weight")
        with torch.no_grad():
            x.copy_(torch.tensor(values))
    return model


def from_timm(name: str, **settings: Any) -> Any:
    import timm

    return seeded(timm.create_model(name, **settings))


class Encoder(nn.Module):
    def __init__(self, name: str = MINILM) -> None:
        from transformers import AutoModel

        super().__init__()
        self.model = AutoModel.from_pretrained(name)

    def forward(self, tokens: Any) -> Any:
        return self.model(tokens).last_hidden_state


class Recurrent(nn.Module):
    def __init__(self, words: int = 1000, width: int = 256) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.lstm = nn.LSTM(width, width, 2, batch_first=True)
        self.head = nn.Linear(width, words)

    def forward(self, tokens: Any) -> Any:
        return self.head(self.lstm(self.words(tokens))[0])


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.before_attention, self.before_mlp = nn.LayerNorm(width), nn.LayerNorm(width)
        self.spread, self.join = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Any) -> Any:
        parts = self.spread(self.before_attention(x)).chunk(3, -1)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.join(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(self.before_mlp(x))


class Gpt(nn.Module):
    def __init__(self, words: int = 1000, width: int = 256, length: int = 128) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(words, width), nn.Embedding(length, width)
        self.blocks = nn.Sequential(*(Block(width, 4) for _ in range(4)))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, words)

    def forward(self, tokens: Any) -> Any:
        x = self.words(tokens) + self.places(torch.arange(tokens.shape[1]))
        return self.head(self.norm(self.blocks(x)))


def lenet() -> Any:
    return nn.Sequential(
        *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
    )


def mlp() -> Any:
    return nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10))


def small_resnet18() -> Any:
    """The usual form for 32x32 images, whose first layers do not shrink them."""
    model = from_timm("resnet18", num_classes=10)
    model.conv1, model.maxpool = nn.Conv2d(3, 64, 3, padding=1, bias=False), nn.Identity()
    return model


def random_input(shape: tuple[int, ...], below: int | None, seed: int = 0) -> Any:
    """Integers if they have a bound, and otherwise floats."""
    generator = np.random.default_rng(seed)
    if below:
        return torch.tensor(generator.integers(below, size=shape))
    return torch.tensor(generator.standard_normal(shape, np.float32))
