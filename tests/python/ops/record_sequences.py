"""Records PyTorch's attention and recurrent layers. Run it with a Python that has PyTorch."""

import json

import sequence_cases as cases
import torch
from torch.nn import functional
from torch.nn.utils import rnn


def digests(results, inputs):
    loss = sum((y * torch.tensor(cases.wave(y.shape, 5))).sum() for y in results)
    return cases.digest(
        [x.detach().numpy() for x in (*results, *torch.autograd.grad(loss, inputs))]
    )


def multi_head(case):
    arrays, masks = cases.multi_head_arrays(case)
    x = {name: torch.tensor(array, requires_grad=True) for name, array in arrays.items()}
    mask, padding = (
        torch.tensor(masks[name]) if name in masks else None
        for name in ("mask", "key_padding_mask")
    )
    if case.get("causal"):
        mask = torch.ones(3, 3, dtype=torch.bool).tril()
    swap = (lambda y: y.transpose(0, 1)) if case.get("batch_first") else (lambda y: y)
    output, weights = functional.multi_head_attention_forward(
        *(swap(x.get(name, x["query"])) for name in ("query", "key", "value")),
        4,
        2,
        *(x.get(name) for name in ("input_weight", "input_bias", "extra_key", "extra_value")),
        case.get("zero", False),
        0.0,
        x["output_weight"],
        x.get("output_bias"),
        key_padding_mask=padding,
        attn_mask=~mask if mask is not None and mask.dtype == torch.bool else mask,
        use_separate_proj_weight=case.get("apart", False),
        q_proj_weight=x.get("query_weight"),
        k_proj_weight=x.get("key_weight"),
        v_proj_weight=x.get("value_weight"),
        average_attn_weights=False,
    )
    return {
        "output": digests([swap(output)], list(x.values())),
        "weights": cases.digest([weights.detach().numpy()]),
    }


def recurrent(case):
    first = case.get("batch_first", False)
    options = {"batch_first": first, "bidirectional": case.get("bidirectional", False)}
    if "activation" in case:
        options["nonlinearity"] = case["activation"]
    if "projected" in case:
        options["proj_size"] = case["projected"]
    layer = getattr(torch.nn, case["kind"].upper())(
        2, 3, case.get("layers", 1), bias=case.get("bias", True), dtype=torch.float64, **options
    )
    x, *rest = (torch.tensor(array, requires_grad=True) for array in cases.recurrent_arrays(case))
    parts = 2 if case["kind"] == "lstm" else 1
    for parameter, values in zip(layer.parameters(), rest[parts:], strict=True):
        parameter.data = values.detach()
    given = x
    if "lengths" in case:
        given = rnn.pack_padded_sequence(x, case["lengths"], first, enforce_sorted=False)
    output, state = layer(given, tuple(rest[:2]) if parts == 2 else rest[0])
    if "lengths" in case:
        output, _ = rnn.pad_packed_sequence(output, first)
    results = [output, *(state if parts == 2 else [state])]
    return digests(results, [x, *rest[:parts], *layer.parameters()])


if __name__ == "__main__":
    found = {name: multi_head(case) for name, case in cases.MULTI_HEAD.items()}
    found |= {name: recurrent(case) for name, case in cases.RECURRENT.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in found.items())
    cases.RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
