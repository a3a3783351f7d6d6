"""Trains a small network on Dask workers, and checks it against the same training in one process.

Each worker holds shards of the data and returns their gradients. They are added in a fixed order,
so the result does not depend on which worker computed what, or on one of them dying.
"""

import argparse
from collections.abc import Callable, Iterator

import ndloom as nl
from dask.distributed import Client, LocalCluster

FEATURES, HIDDEN, CLASSES = 16, 32, 4
SHARDS, SHARD_ROWS, STEPS, RATE = 4, 512, 30, 1.0

Tensors = list[nl.Tensor]


def load_shard(index: int) -> Tensors:
    """Points and their classes. As this is a task, Dask can redo it when a worker is lost."""
    rule = nl.random.Generator(0).normal((FEATURES, CLASSES))
    points = nl.random.Generator(1 + index).normal((SHARD_ROWS, FEATURES))
    return [points, (points @ rule).argmax(1)]


def initial_parameters() -> Tensors:
    generator = nl.random.Generator(1 + SHARDS)
    shapes = [(FEATURES, HIDDEN), (HIDDEN, CLASSES)]
    return [generator.normal(shape, std=shape[0] ** -0.5) for shape in shapes]


def loss_and_gradients(shard: Tensors, parameters: Tensors) -> Tensors:
    points, classes = shard
    # Threads of one worker share their inputs, so each task records on leaves of its own.
    first, second = (nl.tensor(parameter, requires_grad=True) for parameter in parameters)
    loss = nl.cross_entropy(nl.tanh(points @ first) @ second, classes)
    return [loss.detach(), *nl.gradients(loss, [first, second])]


def descend(on_each_shard: Callable[[Tensors], list[Tensors]]) -> Iterator[tuple[float, Tensors]]:
    """Yields the loss before each step, and the parameters after it."""
    parameters = initial_parameters()
    for _ in range(STEPS):
        by_shard = on_each_shard(parameters)
        loss, *gradients = (nl.stack(parts).mean(0) for parts in zip(*by_shard, strict=True))
        parameters = [p - RATE * g for p, g in zip(parameters, gradients, strict=True)]
        yield loss.item(), parameters


def train_alone() -> Iterator[tuple[float, Tensors]]:
    shards = [load_shard(index) for index in range(SHARDS)]
    return descend(lambda parameters: [loss_and_gradients(shard, parameters) for shard in shards])


def train_on(client: Client) -> Iterator[tuple[float, Tensors]]:
    shards = client.map(load_shard, range(SHARDS))
    return descend(
        lambda parameters: client.gather(
            client.map(loss_and_gradients, shards, parameters=parameters, pure=False)
        )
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
