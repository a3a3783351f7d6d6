import ndloom as nl
import pytest
from random_programs import Author, replay
from support import sample_on_opencl

# Their squares lie on both sides of a block (1024), of the inline and small-buffer limits (16384),
# of a reduction's chunk (32768) and of one thread's share; 513 is wider than a tile.
SIDES = [128, 5, 31, 33, 127, 129, 181, 183, 257, 513]
# Large enough for streaming stores and for the bounds on bytes in the window and the queue.
HUGE_SIDE = 2600


def check_program(seed, side, length, device):
    nl.set_engine("sync")
    nl.set_num_threads(1)
    steps, expected = Author(seed, side, device).write(length)
    assert expected
    for engine, threads in [("fused", 1), ("fused", 2), ("fused", 5), ("sync", 2), ("sync", 5)]:
        nl.set_engine(engine)
        nl.set_num_threads(threads)
        for got, wanted in zip(replay(steps), expected, strict=True):
            same = got == wanted
            assert same, f"variable {got[0]} differs on the {engine} engine with {threads} threads"


@pytest.mark.parametrize("seed", range(120))
def test_engines_agree_with_each_other_and_with_numpy(seed, device):
    sample_on_opencl(device, seed < 3)
    if device != "cpu" and seed >= 24:
        pytest.skip("a GPU runs fewer programs, as each compiles about a hundred kernels")
    length = 250 if device == "cpu" else 60 if seed < 3 else 150
    check_program(seed, SIDES[seed % len(SIDES)], length, device)


@pytest.mark.parametrize("seed", range(3))
def test_programs_on_huge_arrays(seed):
    check_program(seed, HUGE_SIDE, 40, "cpu")
