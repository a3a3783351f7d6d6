"""distilgpt2, written with PyTorch's tensor operations alone.

    ndloom run examples/distilgpt2.py "The loom weaves"
    python examples/distilgpt2.py "The loom weaves"      # on PyTorch itself

The weights are Hugging Face's, under the Apache 2.0 licence. They come from its hub, or from
--folder. It needs the packages huggingface-hub and tokenizers, 1.0 or later.
"""

import argparse
import json
import math
from pathlib import Path

import torch

HEADS = 12
LAYERS = 6


def find_file(name: str, folder: Path | None = None) -> Path:
    if folder is not None:
        return folder / name
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("distilbert/distilgpt2", name))


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    """Reads a safetensors file of float32 tensors."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = bytearray(file.read())
    header.pop("__metadata__", None)
    weights = {}
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        flat = torch.frombuffer(data, dtype=torch.float32, count=(end - start) // 4, offset=start)
        weights[name.removeprefix("transformer.")] = flat.view(entry["shape"]).clone()
    return weights


def layer_norm(x: torch.Tensor, weights: dict[str, torch.Tensor], name: str) -> torch.Tensor:
    centred = x - x.mean(-1, keepdim=True)
    variance = (centred * centred).mean(-1, keepdim=True)
    scaled = centred / torch.sqrt(variance + 1e-5)
    return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def linear(x: torch.Tensor, weights: dict[str, torch.Tensor], name: str) -> torch.Tensor:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def gelu(x: torch.Tensor) -> torch.Tensor:
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def attention(projected: torch.Tensor, is_future: torch.Tensor) -> torch.Tensor:
    length = len(projected)
    queries, keys, values = (
        part.view(length, HEADS, -1).transpose(0, 1) for part in projected.chunk(3, dim=-1)
    )
    scores = queries @ keys.transpose(1, 2) / math.sqrt(keys.size(-1))
    shares = scores.masked_fill(is_future, -math.inf).softmax(dim=-1)
    return (shares @ values).transpose(0, 1).reshape(length, -1)


def logits_of(tokens: torch.Tensor, weights: dict[str, torch.Tensor]) -> torch.Tensor:
    """For each position, a score for every token that could come next."""
    positions = torch.arange(len(tokens))
    is_future = positions[None, :] > positions[:, None]
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][: len(tokens)]
    for layer in range(LAYERS):
        block = f"h.{layer}"
        projected = linear(layer_norm(x, weights, f"{block}.ln_1"), weights, f"{block}.attn.c_attn")
        x = x + linear(attention(projected, is_future), weights, f"{block}.attn.c_proj")
        hidden = linear(layer_norm(x, weights, f"{block}.ln_2"), weights, f"{block}.mlp.c_fc")
        x = x + linear(gelu(hidden), weights, f"{block}.mlp.c_proj")
    return layer_norm(x, weights, "ln_f") @ weights["wte.weight"].T


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description="Continues a text with distilgpt2.")
    parser.add_argument("prompt", nargs="?", default="The loom weaves")
    parser.add_argument("--tokens", type=int, default=12, help="how many tokens to add")
    parser.add_argument("--folder", type=Path, help="holds model.safetensors and tokenizer.json")
    parser.add_argument("--logits", type=Path, help="a .npy file for the prompt's logits")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(str(find_file("tokenizer.json", options.folder))).compile()
    weights = read_weights(find_file("model.safetensors", options.folder))
    tokens = torch.tensor(tokenizer.encode(options.prompt).ids)
    if not 0 < len(tokens) <= len(weights["wpe.weight"]) - options.tokens:
        parser.error(f"a prompt of {len(tokens)} tokens does not fit the model")
    if options.logits:
        import numpy

        numpy.save(options.logits, logits_of(tokens, weights).numpy())
    for _ in range(options.tokens):
        likeliest = logits_of(tokens, weights)[-1].argmax(0, keepdim=True)
        tokens = torch.cat([tokens, likeliest])
    print(tokenizer.decode(tokens.tolist()))


if __name__ == "__main__":
    main()
