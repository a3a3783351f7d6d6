"""Inputs for the C++ examples. Run where PyTorch, timm and transformers are, it records results."""

from pathlib import Path

import numpy as np
from PIL import Image

RECORDED = Path(__file__).with_name("recorded_examples.npz")
RESNET = "timm/resnet18.a1_in1k"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# The first needs no resizing.
SIZES = [(235, 301), (480, 353)]
LINES = [
    "A loom holds the warp threads under tension.",
    "Cloth is woven from yarn on a frame",
    "The stock market fell by 3.5% on Tuesday (unexpectedly)!",
    "\u201cCAF\u00c9 na\u00efvet\u00e9\u201d\u00a0\u2014 it\u2019s\tunpronounceable\u2026",
    "",
    "x" * 101 + " qzxjv_k",
    "warp and weft, " * 100,
]


def picture(height, width):
    """Rings over a chequerboard, made of integers so that it is the same everywhere."""
    y, x = np.indices((height, width))
    rings = ((x - 150) ** 2 + (y - 110) ** 2) // 24
    squares = (x // 29 + y // 29) % 2 * 200
    return Image.fromarray((np.stack([rings, squares, squares + x + y], -1) % 256).astype(np.uint8))


def record():
    import timm
    import torch
    import transformers
    from torchvision.transforms import v2

    torch.set_grad_enabled(False)
    resnet = timm.create_model(f"hf-hub:{RESNET}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet))
    # PyTorch's own resizing of bytes. Pillow's differs from it by one in a few pixels.
    resize = v2.Compose([v2.PILToTensor(), v2.Resize(235, Image.BICUBIC), v2.ToPILImage()])
    logits = resnet(torch.stack([prepare(resize(picture(*size))) for size in SIZES]))

    tokenize = transformers.AutoTokenizer.from_pretrained(MINILM)
    bert = transformers.AutoModel.from_pretrained(MINILM).eval()
    inputs = [
        tokenize(line, truncation=True, max_length=256, return_tensors="pt") for line in LINES
    ]
    means = torch.cat([bert(**tokens).last_hidden_state.mean(1) for tokens in inputs])
    np.savez(RECORDED, logits=logits, embeddings=torch.nn.functional.normalize(means))


if __name__ == "__main__":
    record()
