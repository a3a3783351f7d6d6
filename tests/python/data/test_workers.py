import gc
import multiprocessing
import os
import random
import select
import signal
import subprocess
import sys
import textwrap
import time

import ndloom as nl
import numpy as np
import pytest
from ndloom import data
from support import DTYPES, assert_equal, random_tensor, to_numpy


class Calls:
    """The sample at each index is what `function` returns for it."""

    def __init__(self, function, length=4):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


def forked(dataset, batch_size=None, num_workers=2, **options):
    return data.DataLoader(
        dataset, batch_size, num_workers=num_workers, start_method="fork", **options
    )


def workers():
    """Other tests may have left children of their own."""
    return {x for x in multiprocessing.active_children() if x.name.startswith("DataLoader")}


@pytest.fixture(autouse=True)
def _no_worker_is_left(monkeypatch):
    monkeypatch.setattr(data.pool, "GRACE_SECONDS", 0.2)
    before = workers()
    yield
    gc.collect()  # A caught error's traceback holds its pass, which could go on.
    assert workers() <= before


def test_batches_keep_their_order_when_a_worker_is_slow():
    samples = Calls(lambda i: time.sleep(0.02 * (i % 3 == 0)) or i, 9)
    assert list(forked(samples, num_workers=3)) == list(range(9))


def test_values_cross_unchanged_and_unshared():
    sent = [random_tensor((3, 2), dtype).T for dtype in DTYPES]
    sent += [nl.zeros((0, 2)), nl.tensor(2.0), nl.arange(1_000_000)]
    [(received, array)] = forked([(sent, np.arange(3))], num_workers=1)
    for x, expected in zip(received, sent, strict=True):
        assert x.dtype == expected.dtype
        assert_equal(x, to_numpy(expected))
        assert x.size == 0 or not nl._core.is_shared(x), "shared memory is not fused"
    array += 1
    assert array.tolist() == [1, 2, 3]


def test_large_requests_and_answers_do_not_block_each_other():
    loader = forked(data.TensorDataset(nl.arange(600_000)), 100_000, num_workers=1)
    assert sum(batch.sum().item() for (batch,) in loader) == sum(range(600_000))


@pytest.mark.parametrize("persistent", [False, True])
def test_workers_do_not_share_a_numpy_seed(persistent):
    loader = forked(Calls(lambda _: np.random.randint(2**31)), persistent_workers=persistent)
    assert len({*loader, *loader}) == 8


def test_every_generator_has_its_own_reproducible_seed():
    def draws(_):
        return nl.random.uniform((), dtype="float64").item(), random.random(), np.random.rand()

    def two_passes(seed, persistent=False):
        nl.random.seed(seed)
        loader = forked(Calls(draws), persistent_workers=persistent)
        return [number for sample in (*loader, *loader) for number in sample]

    first = two_passes(1)
    assert len({*first, *two_passes(2)}) == 48
    assert first == two_passes(1, persistent=True)


def test_worker_info_and_the_init_function():
    def init(worker):
        data.get_worker_info().dataset.started.append(worker)

    def describe(_):
        info = data.get_worker_info()
        return info.id, info.num_workers, info.dataset.started, nl.get_num_threads()

    dataset = Calls(describe, 2)
    dataset.started = []
    loader = forked(dataset, worker_init_fn=init, persistent_workers=True)
    assert list(loader) == list(loader) == [(0, 2, [0], 1), (1, 2, [1], 1)]
    assert data.get_worker_info() is None


def test_workers_share_a_stream():
    class Shares(data.IterableDataset):
        def __iter__(self):
            return iter([range(7), range(10, 12)][data.get_worker_info().id])

    loader = forked(Shares(), 2, persistent_workers=True)
    next(iter(loader))
    for _ in range(2):
        assert [batch.tolist() for batch in loader] == [[0, 1], [10, 11], [2, 3], [4, 5], [6]]


def test_workers_read_only_so_far_ahead():
    asked = []
    sampler = (asked.append(index) or index for index in range(100))
    batches = iter(forked(range(100), sampler=sampler, prefetch_factor=3))
    assert len(asked) == 6
    assert [next(batches), next(batches), len(asked)] == [0, 1, 8]


@pytest.mark.parametrize(("persistent", "processes"), [(False, 4), (True, 2)])
def test_persistent_workers_serve_every_pass(persistent, processes):
    loader = forked(Calls(lambda _: os.getpid()), persistent_workers=persistent)
    assert len({*loader, *loader}) == processes
    loader.close()
    assert not workers()


def test_passes_over_persistent_workers_do_not_mix():
    loader = forked(range(9), persistent_workers=True)
    assert next(iter(loader)) == next(iter(loader)) == 0
    assert list(zip(loader, loader, strict=True)) == [(i, i) for i in range(9)]
    assert len(workers()) == 2


def test_an_early_break_ends_even_stuck_workers_and_closes_every_file():
    files = len(os.listdir("/dev/fd"))
    for _ in forked(Calls(lambda i: time.sleep(600 * i))):
        assert len(workers()) == 2
        break
    assert not workers()
    assert len(os.listdir("/dev/fd")) <= files


def test_an_error_comes_in_its_turn_with_its_traceback_and_the_pass_goes_on():
    def look_up(index):
        return {0: "a", 2: "c"}[index]

    batches = iter(forked(Calls(look_up, 3)))
    assert next(batches) == "a"
    with pytest.raises(KeyError, match=r"(?s)worker 1:\nTraceback.*in look_up") as caught:
        next(batches)
    assert caught.value.args == (1,)
    assert list(batches) == ["c"]


def test_what_cannot_be_pickled_is_still_reported():
    class LocalError(Exception):
        pass

    def fail(_):
        raise LocalError("no such image")

    with pytest.raises(RuntimeError, match="LocalError: no such image"):
        list(forked(Calls(fail)))
    with pytest.raises(TypeError, match="cannot pickle 'generator'"):
        list(forked(Calls(lambda _: (i for i in ()))))


def test_an_error_in_the_init_function_is_reported():
    with pytest.raises(ZeroDivisionError, match="worker 0"):
        list(forked(range(4), worker_init_fn=lambda worker: 1 / worker))


@pytest.mark.parametrize(
    ("die", "fate"),
    [
        (lambda: os._exit(3), "exited with code 3"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "was killed by signal 9"),
    ],
)
def test_a_death_is_reported(die, fate, monkeypatch):
    # Otherwise a long wait for worker 0 would bring the news before its turn.
    monkeypatch.setattr(data.pool, "_CHECK_SECONDS", 600)
    loader = forked(Calls(lambda i: die() if i == 3 else i, 8), persistent_workers=True)
    batches = iter(loader)
    assert [next(batches) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(RuntimeError, match=rf"worker 1 \(process \d+\) {fate}"):
        next(batches)
    assert not workers()
    with pytest.raises(RuntimeError, match="lost its workers"):
        next(batches)
    assert next(iter(loader)) == 0


def test_a_death_is_noticed_while_waiting_for_another_worker(monkeypatch):
    monkeypatch.setattr(data.pool, "_CHECK_SECONDS", 0.02)
    with pytest.raises(RuntimeError, match=r"worker 1 .* exited with code 5"):
        list(forked(Calls(lambda i: os._exit(5) if i else time.sleep(600))))


def test_a_timeout():
    with pytest.raises(TimeoutError, match=r"worker 0 gave no batch in 0\.05 seconds"):
        list(forked(Calls(lambda _: time.sleep(600)), timeout=0.05))


def test_spawned_workers(tmp_path):
    program = """
    import ndloom as nl

    class Noise:
        def __len__(self): return 4
        def __getitem__(self, i): return i, nl.random.uniform(())

    def load(method):
        loader = nl.data.DataLoader(Noise(), 2, seed=1, num_workers=2, start_method=method)
        return [(i.tolist(), x.tolist()) for i, x in loader]

    if __name__ == "__main__":
        print(load("spawn") == load("fork"))
    """
    (script := tmp_path / "train.py").write_text(textwrap.dedent(program))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("True\n", "")


@pytest.mark.parametrize("ending", ["exit", "interrupt", "kill"])
def test_no_worker_outlives_the_program(ending):
    program = """
    import signal, sys, time, ndloom as nl

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.

    class Stuck:
        def __len__(self): return 9
        def __getitem__(self, i): return time.sleep(600 * (i > 1))

    nl.data.worker.GRACE_SECONDS = nl.data.pool.GRACE_SECONDS = 0.1
    batches = iter(nl.data.DataLoader(Stuck(), None, num_workers=2, start_method="fork"))
    next(batches), next(batches)
    print(flush=True)
    if sys.argv[1] != "exit":
        next(batches)
    """
    command = [sys.executable, "-c", textwrap.dedent(program), ending]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        process.stdout.readline()
        if ending == "interrupt":
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does, to the workers too.
        elif ending == "kill":
            process.kill()
        # The workers hold the pipe as well, so it ends only when all of them have.
        if not select.select([process.stdout], [], [], 60)[0]:
            os.killpg(process.pid, signal.SIGKILL)
            pytest.fail("a worker lives on")
        assert process.stderr.read().count(b"Traceback") == (ending == "interrupt")
