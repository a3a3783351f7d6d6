import json

import ndloom as nl
import pytest

SIZE = 1 << 16


def test_a_chain_is_one_kernel_with_its_operations_and_bytes(device):
    a, b = nl.random.normal(SIZE, device=device), nl.random.normal(SIZE, device=device)
    nl.set_engine("fused")
    with nl.profile() as profile:
        result = nl.exp(a * b + a)
    (kernel,) = profile.kernels
    assert (kernel.kind, kernel.operations) == ("elementwise", ["multiply", "add", "exp"])
    assert (kernel.bytes_read, kernel.bytes_written) == (8 * SIZE, 4 * SIZE)
    assert kernel.device == result.device
    assert kernel.duration > 0
    assert "multiply, add, exp" in str(profile).splitlines()[1]


def test_every_kind_of_kernel_is_seen_small_ones_too():
    matrix = nl.eye(4) * 2
    with nl.profile() as profile:
        kept = [matrix @ matrix, nl.sort(matrix), nl.cumulative_sum(matrix, 0), matrix.sum(0)]
        kept += [nl.random.normal(3), matrix[[1, 0]], nl.linalg.inv(matrix), matrix + matrix[0]]
    by_kind = {kernel.kind: kernel for kernel in profile.kernels}
    expected = {"matmul", "sort", "scan", "reduction", "random", "move", "lapack", "elementwise"}
    assert expected <= by_kind.keys()
    assert (by_kind["matmul"].size, by_kind["matmul"].bytes_read) == ("float32 4x4x4", 128)
    assert profile.kernels[-1].bytes_read == 4 * (16 + 4)


def test_work_from_before_and_after_is_left_out():
    before = nl.ones(SIZE) * 2
    with nl.profile() as profile:
        pass
    assert float((before + 1).sum()) == 3 * SIZE
    assert profile.kernels == []


def test_profiles_do_not_nest_and_an_error_ends_one():
    with pytest.raises(ValueError, match="under way"), nl.profile(), nl.profile():
        pass
    with nl.profile() as profile:
        nl.ones(2)
    assert [kernel.operations for kernel in profile.kernels] == [["fill"]]


def test_the_trace_has_a_complete_event_for_each_kernel(tmp_path):
    with nl.profile() as profile:
        nl.ones(3) + 1
    profile.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert [event["name"] for event in slices] == ["fill", "add"]
    assert slices[1]["dur"] == pytest.approx(profile.kernels[1].duration * 1e6, abs=1e-3)
    assert slices[1]["args"]["bytes_written"] == 12
