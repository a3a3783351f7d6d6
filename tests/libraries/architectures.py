"""Compares small random instances of the architectures in transformers and timm with PyTorch's.

    python architectures.py record FILE [NAME...]        on the real PyTorch
    ndloom run architectures.py compare FILE [NAME...]   prints each that disagrees, and a count

A record holds how a model was shrunk and fed, and sketches of its outputs and of its parameters'
gradients. Weights and inputs come from NumPy, so they are the same on both sides.
"""

import inspect
import itertools
import json
import math
import multiprocessing
import os
import re
import signal
import sys
import traceback
import warnings
import zlib
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

TOLERANCE = 2e-3
SKETCH_SIZE = 12
MOST_PARAMETERS = 45_000_000
MOST_SECONDS = 60

_LAYERS = r"(n|num|encoder|decoder)_(\w+_)?(layers?|blocks)|depth"
_FEED_FORWARD = r"(\w+_)?(intermediate_size|ffn_dim|ffn_hidden_size)|d_ff|dff|d_inner|n_inner"
_HEADS = r"(\w+_)?(attention_heads|num_heads|key_value_heads|kv_heads)|n_heads?"
_WIDTH = r"(\w+_)?hidden_size|d_model|n_embd|dim|emb_dim|embed_dim|hidden_dim|embedding_size"
_EXPERTS = r"(num|n)_(local_|routed_)?experts"
_SHALLOW = {
    _LAYERS: 2,
    _FEED_FORWARD: 48,
    _EXPERTS: 8,
    r"num_experts_per_tok|n_group|topk_group": 2,
}
_VOCABULARY = {r"vocab_size\w*": 512, r"(pad|bos|eos|decoder_start)_token_id": 1}
# The largest value that each way of shrinking leaves to the settings with matching names.
SHRINKINGS = [
    _SHALLOW | _VOCABULARY | {_WIDTH: 64, _HEADS: 2, r"head_dim|d_kv": 32},
    _SHALLOW | _VOCABULARY | {_WIDTH: 256, _HEADS: 2},
    _SHALLOW | _VOCABULARY,
    {_FEED_FORWARD: 48, _EXPERTS: 8, _WIDTH: 64, _HEADS: 2, r"head_dim": 32} | _VOCABULARY,
    {},
]


def generator(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def noise(name, shape):
    return generator(name).random(shape, np.float32) * 2 - 1


def shrunk(settings, limits):
    result = {}
    for key, value in settings.items():
        limit = next((n for pattern, n in limits.items() if re.fullmatch(pattern, str(key))), None)
        if isinstance(value, dict):
            value = shrunk(value, limits)
        elif limit and type(value) is int:
            value = min(value, limit)
        result[key] = value
    depth = settings.get("num_hidden_layers")
    for key, value in result.items():
        if isinstance(value, list) and len(value) == depth and re.search("layer|pattern", str(key)):
            result[key] = (value[:1] + value[-1:] * depth)[: result["num_hidden_layers"]]
    return result


def builder(name, shrinking):
    library, kind = name.split("/")
    if library == "timm":
        return lambda: timm.create_model(kind, num_classes=10)
    usual = transformers.CONFIG_MAPPING[kind]()
    config = type(usual).from_dict(shrunk(usual.to_dict(), SHRINKINGS[shrinking]))
    return lambda: transformers.AutoModel.from_config(config, dtype=torch.float32)


def setting(config, pattern, default):
    """The first value of a matching name, in the configuration or one within it."""
    for key, value in config.items():
        if re.fullmatch(pattern, str(key)) and value:
            return value
    inner = (setting(x, pattern, None) for x in config.values() if isinstance(x, dict))
    return next(filter(None, inner), default)


def input_choices(model):
    """Each is the shapes of some arguments that the model may take."""
    if not hasattr(model, "config"):
        # With one sample, PyTorch's batch norm can give gradients that finite differences refute.
        return [{"x": [2, *model.pretrained_cfg["input_size"]]}]
    config, taken = model.config.to_dict(), inspect.signature(model.forward).parameters
    side = setting(config, "image_size", 64)
    image = [setting(config, "num_channels", 3), *([side] * 2 if isinstance(side, int) else side)]
    bins = setting(config, "num_mel_bins|input_feat_per_channel|feature_size", 80)
    steps = 2 * setting(config, "max_source_positions", 32)
    text = {name: [2, 8] for name in ("input_ids", "attention_mask", "decoder_input_ids")}
    media = [
        {"pixel_values": [2, *image]},
        {"pixel_values": [2, setting(config, "num_frames", 2), *image]},
        {"input_values": [2, 2000]},
        {"input_values": [1, 1, 4000]},
        {"input_features": [2, bins, steps]},
        {"input_features": [2, 64, bins]},
        {},
    ]
    choices = [
        {name: shape for name, shape in (each | words).items() if name in taken}
        for each, words in itertools.product(media, (text, {}))
        if each.keys() <= taken.keys()
    ]
    return [each for i, each in enumerate(choices) if each and each not in choices[:i]]


def tensor_for(name, shape):
    if name == "attention_mask":
        return torch.tensor([[1] * shape[1], [1] * (shape[1] - 2) + [0, 0]])
    is_text = name.endswith("_ids")
    return torch.tensor(generator(name).integers(3, 20, shape) if is_text else noise(name, shape))


def with_known_weights(model):
    with torch.no_grad():
        for name, x in model.named_parameters():
            values = noise(name, tuple(x.shape))
            if x.ndim > 1:
                values = values * (2 / max(math.prod(x.shape[1:]), 1)) ** 0.5
            else:
                values = values / 10 + (0 if "bias" in name else 1)
            x.copy_(torch.tensor(values))
    return model.eval()


def floats_in(value):
    if isinstance(value, torch.Tensor):
        return [value] if value.is_floating_point() else []
    parts = value.values() if isinstance(value, dict) else value
    return (
        [x for part in parts for x in floats_in(part)]
        if isinstance(value, dict | list | tuple)
        else []
    )


def sketch(tensors):
    """Sums with random weights. Two sketches are about as far apart as what they were made from."""
    sums = np.zeros(SKETCH_SIZE)
    for name, x in tensors:
        values = np.nan_to_num(x.detach().numpy().ravel(), nan=np.nan, posinf=0, neginf=0)
        terms = np.pad(values * noise(name, values.shape), (0, -values.size % SKETCH_SIZE))
        sums += terms.reshape(-1, SKETCH_SIZE).sum(0, np.float64)
    return [float(f"{x:.6g}") for x in sums]


def measure(model, shapes):
    inputs = {name: tensor_for(name, shape) for name, shape in shapes.items()}
    outputs = floats_in(model(inputs["x"]) if "x" in inputs else model(**inputs))
    weighed = [x * torch.tensor(noise(f"seed {i}", tuple(x.shape))) for i, x in enumerate(outputs)]
    sum(x[x.isfinite()].sum() for x in weighed).backward()
    gradients = [(name, x.grad) for name, x in model.named_parameters() if x.grad is not None]
    return {
        "outputs": sketch((str(i), x) for i, x in enumerate(outputs)),
        "gradients": sketch(gradients),
    }


def distance(found, expected):
    return max(
        np.linalg.norm(np.subtract(found[key], expected[key]))
        / (np.linalg.norm(expected[key]) + 1e-30)
        for key in ("outputs", "gradients")
    )


def record(name):
    for shrinking in range(1 if name.startswith("timm/") else len(SHRINKINGS)):
        try:
            build = builder(name, shrinking)
            with torch.device("meta"):
                if sum(x.numel() for x in build().state_dict().values()) > MOST_PARAMETERS:
                    continue
            model = with_known_weights(build())
        except Exception:
            continue
        for shapes in input_choices(model):
            try:
                model.zero_grad()
                found = measure(model, shapes)
            except Exception:
                continue
            # One whose results depend on random draws cannot be compared.
            if distance(measure(with_known_weights(build()), shapes), found) < TOLERANCE / 10:
                return {"shrinking": shrinking, "inputs": shapes} | found
            return None
    return None


def compare(name, recorded):
    """What is wrong, or nothing."""
    try:
        model = with_known_weights(builder(name, recorded["shrinking"])())
        gap = distance(measure(model, recorded["inputs"]), recorded)
    except Exception as error:
        while error.__cause__:
            error = error.__cause__
        frames = [
            x for x in traceback.extract_tb(error.__traceback__) if "ndloom" not in x.filename
        ]
        return f"{error!r:.200} in {frames[-1].line:.100}"
    return "" if gap < TOLERANCE else f"differs by {gap:.1e}"


def all_names():
    """Every base model of transformers, and what is likely the smallest of each family in timm."""
    marks = "atto femto pico nano xxs 050 tiny ti_ xs 18 b0 s0 small 26 50".split()  # noqa: SIM905

    def size(name):
        return next((i for i, mark in enumerate(marks) if mark in name), len(marks)), len(name)

    families = (timm.list_models(module=each) for each in timm.list_modules())
    smallest = [min(family, key=size) for family in families if family]
    return [*(f"transformers/{x}" for x in MODEL_MAPPING_NAMES), *(f"timm/{x}" for x in smallest)]


def answer(connection, function, *args):
    signal.alarm(MOST_SECONDS)
    torch.set_num_threads(1)
    connection.send(function(*args))


def apart(function, jobs, if_it_dies):
    """Each job's name and result, from a process of its own."""
    context, waiting, running = multiprocessing.get_context("fork"), list(jobs)[::-1], {}
    while waiting or running:
        while waiting and len(running) < os.cpu_count():
            job, (ours, theirs) = waiting.pop(), context.Pipe(duplex=False)
            context.Process(target=answer, args=(theirs, function, *job)).start()
            theirs.close()
            running[ours] = job[0]
        for ours in multiprocessing.connection.wait(list(running)):
            try:
                yield running[ours], ours.recv()
            except EOFError:
                yield running[ours], if_it_dies
            del running[ours]


def main(command, file, *names):
    os.environ["HF_HUB_OFFLINE"] = "1"
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.BertModel  # noqa: B018  What all models import is imported once.
    if command == "record":
        results = dict(apart(record, [(name,) for name in names or all_names()], None))
        lines = [f'"{name}": {json.dumps(x)}' for name, x in sorted(results.items()) if x]
        Path(file).write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(f"PyTorch ran {len(lines)} of {len(results)}")
        return
    recorded = json.loads(Path(file).read_text())
    jobs, agreeing = [(name, recorded[name]) for name in names or recorded], 0
    for name, fault in apart(compare, jobs, "its process died, or took too long"):
        agreeing += not fault
        if fault:
            print(f"{name}: {fault}", flush=True)
    print(f"{agreeing} of {len(jobs)} agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
