"""Records what PyTorch's `ctc_loss` gives. Run it with a Python that has PyTorch."""

import json
from pathlib import Path

import torch

# The shape of the logits, the targets, the two lengths, and the options.
CASES = [
    ([5, 2, 3], [[1, 1, 2], [2, 1, 0]], [5, 3], [3, 2], {}),
    ([4, 3, 3], [0, 1, 1], [4, 2, 3], [2, 0, 1], {"blank": 2, "reduction": "none"}),
    ([3, 2, 3], [[0, 0, 2], [2, 0, 0]], [3, 3], [3, 1], {"blank": 1, "zero_infinity": True}),
    ([4, 3], [2, 1, 1], [4], [2], {"reduction": "sum"}),
    ([2, 2, 2], [[1], [1]], [0, 2], [0, 0], {}),
]


def record(shape, targets, *arguments):
    *lengths, options = arguments
    logits = torch.randint(-3, 4, shape).double().requires_grad_()
    labels = torch.tensor(targets)[: lengths[1][0] if len(shape) == 2 else None]
    loss = torch.nn.functional.ctc_loss(logits.log_softmax(-1), labels, *lengths, **options)
    loss.sum().backward()
    results = [each.round(decimals=10).tolist() for each in (loss, logits.grad)]
    return [logits.tolist(), targets, *arguments, *results]


if __name__ == "__main__":
    torch.manual_seed(0)
    lines = [json.dumps(record(*case), separators=(",", ":")) for case in CASES]
    Path(__file__).with_name("recorded_ctc.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
