"""Trains a small network on Dask workers, and checks it against the same training in one process.

Each worker holds shards of the data and returns the module's gradients on them. Those are added in
a fixed order before the optimizer steps, so the result does not depend on which worker computed
what, or on one of them dying.
"""

import argparse
from collections.abc import Callable, Iterator

import ndloom as nl
from dask.distributed import Client, LocalCluster
from ndloom import nn, optim

FEATURES, HIDDEN, CLASSES = 16, 32, 4
SHARDS, SHARD_ROWS, STEPS, RATE = 4, 512, 30, 0.03

Tensors = list[nl.Tensor]


def load_shard(index: int) -> Tensors:
    """Points and their classes. As this is a task, Dask can redo it when a worker is lost."""
    rule = nl.random.Generator(0).normal((FEATURES, CLASSES))
    points = nl.random.Generator(1 + index).normal((SHARD_ROWS, FEATURES))
    return [points, (points @ rule).argmax(1)]


def loss_and_gradients(shard: Tensors, model: nn.Module) -> Tensors:
    points, classes = shard
    # The tasks of one worker may share the module, so the gradients are returned, not stored in it.
    loss = nl.cross_entropy(model(points), classes)
    return [loss.detach(), *nl.gradients(loss, list(model.parameters()))]


def descend(on_each_shard: Callable[[nn.Module], list[Tensors]]) -> Iterator[tuple[float, Tensors]]:
    """Yields the loss before each step, and the parameters after it."""
    nl.random.seed(1 + SHARDS)
    model = nn.Sequential(nn.Linear(FEATURES, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, CLASSES))
    optimizer = optim.AdamW(model.parameters(), lr=RATE)
    for _ in range(STEPS):
        by_shard = on_each_shard(model)
        loss, *gradients = (nl.stack(parts).mean(0) for parts in zip(*by_shard, strict=True))
        for parameter, gradient in zip(model.parameters(), gradients, strict=True):
            parameter.grad = gradient
        optimizer.step()
        yield loss.item(), list(model.parameters())


def train_alone() -> Iterator[tuple[float, Tensors]]:
    shards = [load_shard(index) for index in range(SHARDS)]
    return descend(lambda model: [loss_and_gradients(shard, model) for shard in shards])


def train_on(client: Client) -> Iterator[tuple[float, Tensors]]:
    shards = client.map(load_shard, range(SHARDS))
    return descend(
        lambda model: client.gather(client.map(loss_and_gradients, shards, model=model, pure=False))
    )


def loopback_cluster() -> LocalCluster:
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def report(client: Client) -> None:
    steps = list(train_on(client))
    print(f"loss: {steps[0][0]:.4f} -> {steps[-1][0]:.4f}")
    *_, (_, expected) = train_alone()
    gap = max((a - b).abs().max().item() for a, b in zip(steps[-1][1], expected, strict=True))
    print(f"largest difference from one process: {gap:g}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler", nargs="?", help="tcp://HOST:PORT; by default a local cluster")
    address = parser.parse_args().scheduler
    if address:
        with Client(address) as client:
            report(client)
    else:
        with loopback_cluster() as cluster, Client(cluster) as client:
            report(client)


if __name__ == "__main__":
    main()
