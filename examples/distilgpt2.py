"""distilgpt2, written with PyTorch's functions.

    ndloom run examples/distilgpt2.py "The loom weaves"
    python examples/distilgpt2.py "The loom weaves"      # on PyTorch itself

The weights are Hugging Face's, under the Apache 2.0 licence. They come from its hub, or from
--folder. It needs the packages huggingface-hub and tokenizers, 1.0 or later.
"""

import argparse
import json
from pathlib import Path

import torch
from torch.nn import functional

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
    return functional.layer_norm(
        x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"]
    )


def linear(x: torch.Tensor, weights: dict[str, torch.Tensor], name: str) -> torch.Tensor:
    return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])


def attention(projected: torch.Tensor) -> torch.Tensor:
    length = len(projected)
    queries, keys, values = (
        part.view(1, length, HEADS, -1).transpose(1, 2) for part in projected.chunk(3, dim=-1)
    )
    mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
    return mixed.transpose(1, 2).reshape(length, -1)


def logits_of(tokens: torch.Tensor, weights: dict[str, torch.Tensor]) -> torch.Tensor:
    """For each position, a score for every token that could come next."""
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][: len(tokens)]
    for layer in range(LAYERS):
        block = f"h.{layer}"
        projected = linear(layer_norm(x, weights, f"{block}.ln_1"), weights, f"{block}.attn.c_attn")
        x = x + linear(attention(projected), weights, f"{block}.attn.c_proj")
        hidden = linear(layer_norm(x, weights, f"{block}.ln_2"), weights, f"{block}.mlp.c_fc")
        x = x + linear(functional.gelu(hidden, approximate="tanh"), weights, f"{block}.mlp.c_proj")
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
