"""Whole models: inference, training steps and generation."""

import itertools
from collections.abc import Callable
from typing import Any

from case import Case

Shape = tuple[int, ...]
# Takes the module `networks`, which can be imported only once a library stands in for PyTorch.
Build = Callable[[Any], Any]
NEW_TOKENS = 32


def run(_: Any, function: Any, *inputs: Any) -> Any:
    return function(*inputs)


def networks_on(lib: Any) -> Any:
    lib.stand_in_for_torch()
    import networks

    return networks


def inference(
    name: str, build: Build, shape: Shape, work: float = 0, words: int | None = None
) -> Case:
    def load(lib: Any) -> list[Any]:
        networks = networks_on(lib)
        x = networks.random_input(shape, words)
        return [lib.to_serve(build(networks).eval(), [x]), x]

    # Those whose work is not known are the ones that no kernel was tuned on.
    group, peers = ("Inference", ("compiled",)) if work else ("Other networks", ())
    return Case(
        group, name, run, [], peers=("torch", "onnx", *peers), load=load, multiply_adds=work
    )


def from_timm(name: str, **settings: Any) -> Build:
    return lambda networks: networks.from_timm(name, **settings)


def inferences() -> list[Case]:
    # In multiply-adds, with a quarter of those that Winograd's method can replace.
    classifiers = [
        ("ResNet-18", "resnet18", 0.69e9),
        ("ResNet-50", "resnet50", 2.96e9),
        ("MobileNetV2", "mobilenetv2_100", 0.30e9),
        ("ViT-B/16", "vit_base_patch16_224", 17.56e9),
    ]
    return [
        *(
            inference(f"{title}, batch {n}", from_timm(name), (n, 3, 224, 224), n * work)
            for title, name, work in classifiers
            for n in (1, 16)
        ),
        *(
            inference(
                f"MiniLM, {n} tokens", lambda m: m.Encoder(), (1, n), n * (10.6e6 + 4608 * n), 30000
            )
            for n in (16, 256)
        ),
        inference("LSTM, 100 steps", lambda m: m.seeded(m.Recurrent()), (1, 100), 130e6, 1000),
    ]


def other_networks() -> list[Case]:
    """With odd channel counts, sides and lengths."""
    return [
        *(
            inference(f"{name}, {n}x{side}x{side}", from_timm(name), (n, 3, side, side))
            for name, n, side in [
                ("rexnet_100", 1, 201),
                ("densenet121", 1, 177),
                ("regnetx_004", 3, 211),
                ("convnext_atto", 2, 224),
                ("inception_v3", 1, 299),
            ]
        ),
        inference(
            "DistilBERT, 3x37 tokens",
            lambda m: m.Encoder("distilbert/distilbert-base-uncased"),
            (3, 37),
            words=30000,
        ),
    ]


def training(
    name: str, build: Build, optimizer: str, shape: Shape, work: float, words: int | None = None
) -> Case:
    def load(lib: Any) -> list[Any]:
        networks = networks_on(lib)
        torch = networks.torch
        model = networks.seeded(build(networks))
        settings = {"momentum": 0.9} if optimizer == "SGD" else {}
        # So slow that the batches are never learnt, which would leave only tiny gradients.
        steps = getattr(torch.optim, optimizer)(model.parameters(), lr=1e-5, **settings)
        forward = lib.to_train(model)
        targets = (shape, words) if words else (shape[:1], 10)
        batches = itertools.cycle(
            [
                (
                    networks.random_input(shape, words, seed),
                    networks.random_input(*targets, seed + 8),
                )
                for seed in range(8)
            ]
        )

        def step() -> Any:
            x, target = next(batches)
            steps.zero_grad()
            loss = torch.nn.functional.cross_entropy(forward(x).flatten(0, -2), target.flatten())
            loss.backward()
            steps.step()
            return loss.detach()

        # The loss that is compared then follows from an update.
        step()
        return [step]

    return Case(
        "Training",
        f"{name}, {optimizer}",
        run,
        [],
        peers=("torch", "compiled"),
        load=load,
        multiply_adds=work * shape[0],
        tolerance=1e-3,
    )


def trainings() -> list[Case]:
    mobile = from_timm("mobilenetv2_100", num_classes=10)
    return [
        training("LeNet, batch 64", lambda m: m.lenet(), "SGD", (64, 1, 28, 28), 1.13e6),
        training(
            "ResNet-18, 32 of 32x32", lambda m: m.small_resnet18(), "SGD", (32, 3, 32, 32), 0.59e9
        ),
        training("MobileNetV2, 8 of 224x224", mobile, "SGD", (8, 3, 224, 224), 0.89e9),
        training("GPT, 8x128 tokens", lambda m: m.Gpt(), "AdamW", (8, 128), 1.36e9, 1000),
        training("LSTM, 32x35 tokens", lambda m: m.Recurrent(), "Adam", (32, 35), 0.137e9, 1000),
        training("784-256-10 MLP, batch 128", lambda m: m.mlp(), "Adam", (128, 784), 0.41e6),
    ]


def generation(name: str, dtype: str, weights: int, prompt: list[int], *peers: str) -> Case:
    def load(lib: Any) -> list[Any]:
        lib.stand_in_for_torch()
        write = lib.to_write(name, dtype, NEW_TOKENS)
        # Rounding may part the libraries' texts later on.
        return [lambda: write(prompt)[:6]]

    return Case(
        "Generation",
        f"a token of {name.partition('/')[2]}, {dtype}",
        run,
        [(weights,)],
        dtype,
        peers=("torch", *peers),
        load=load,
        arrays_moved=1,
        tolerance=0,
        steps=NEW_TOKENS,
    )


def generations() -> list[Case]:
    """Each prompt is "Once upon a time, there was a"."""
    distil = [7454, 2402, 257, 640, 11, 612, 373, 257]
    smol = [6403, 1980, 253, 655, 28, 665, 436, 253]
    return [
        generation("distilbert/distilgpt2", "float32", 81_100_000, distil),
        generation("HuggingFaceTB/SmolLM2-135M-Instruct", "bfloat16", 134_500_000, smol, "llama"),
    ]


CASES = [*inferences(), *other_networks(), *trainings(), *generations()]
