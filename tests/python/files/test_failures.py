"""Bad files and arguments get an error that names the cause, and a failed save loses nothing."""

import collections
import errno
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import zipfile

import ndloom as nl
import numpy as np
import pytest
from files.helpers import EXTENSIONS, FIXTURES, summarise, weights
from ndloom import torch
from support import run_python

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
PAGE = "<!DOCTYPE html>\n<html><head><title>Sign in</title></head></html>\n"


def file_bytes(value, format, **options):
    file = io.BytesIO()
    nl.save(file, value, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (LFS_POINTER.encode(), "Git LFS"),
        (LFS_POINTER.replace("\n", "\r\n").encode(), "Git LFS"),
        (PAGE.encode(), "HTML"),
        (f"\n\n  {PAGE.lower()}".encode("utf-8-sig"), "HTML"),
        (b"<html><body>404</body></html>", "HTML"),
    ],
)
@pytest.mark.parametrize("read", [nl.load, nl.inspect])
def test_what_a_download_leaves_in_a_files_place(content, words, read, tmp_path):
    (tmp_path / "模型.pth").write_bytes(content)
    with pytest.raises(nl.FormatError, match=f"模型.pth.*{words}") as raised:
        read(tmp_path / "模型.pth")
    assert raised.value.cause == "unrecognized"


@pytest.mark.parametrize(
    "name",
    [
        "mxnet/names.params",
        "mxnet/protocol5.pickle",
        "torch/devices.pth",
        "torch/views_legacy.pth",
        "safetensors/shapes.safetensors",
        "mindspore/slices.ckpt",
    ],
)
def test_a_file_cut_anywhere_is_refused(name):
    whole = (FIXTURES / name).read_bytes()
    causes = collections.Counter()
    for length in range(len(whole)):
        with pytest.raises(nl.FormatError) as raised:
            nl.load(io.BytesIO(whole[:length]))
        causes[raised.value.cause] += 1
    assert causes["truncated"] >= len(whole) - 20, causes


@pytest.mark.parametrize("format", ["pytorch", "npz", "mindspore"])
def test_a_checksum_finds_a_changed_element(format):
    whole = file_bytes({"x": nl.full(4, 1234.5)}, format, checksum=format == "mindspore")
    changed = whole.replace(np.float32(1234.5).tobytes(), np.float32(2).tobytes(), 1)
    with pytest.raises(nl.FormatError, match=r"CRC|checksum") as raised:
        nl.load(io.BytesIO(changed))
    assert raised.value.cause == "corrupt"
    assert nl.load(io.BytesIO(changed), verify=False)["x"].tolist() == [2, 1234.5, 1234.5, 1234.5]


@pytest.mark.filterwarnings("ignore:.*dense")
@pytest.mark.parametrize(
    "name",
    [
        "mxnet/sparse.params",
        "mxnet/protocol2.pickle",
        "torch/checkpoint.pth",
        "torch/checkpoint_legacy.pth",
        "torch_special/module_legacy.pth",
        "mxnet_special/trainer.states",
        "safetensors/dtypes.safetensors",
        "mindspore/appended.ckpt",
    ],
)
def test_a_changed_byte_gives_a_value_or_a_format_error(name):
    whole = (FIXTURES / name).read_bytes()
    generator = np.random.default_rng(0)
    refused = 0
    for _ in range(1000):
        changed = bytearray(whole)
        changed[generator.integers(len(whole))] = generator.integers(256)
        try:
            nl.load(io.BytesIO(changed), "cpu", verify=False, limits={"allowance": 1 << 20})
        except nl.FormatError:
            refused += 1
    assert 0 < refused < 1000


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nothing_in_a_pickle_is_run(tmp_path):
    program = pickle.dumps([MakesFolder(tmp_path / "made")], 2)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("archive/data.pkl", program)
        members.writestr("archive/version", "3\n")
    for content in (program, archive.getvalue()):
        with pytest.raises(nl.FormatError, match=r"posix\.mkdir"):
            nl.load(io.BytesIO(content), records=False)
        for (record,) in (
            nl.load(io.BytesIO(content)),
            torch.load(io.BytesIO(content), weights_only=False),
        ):
            assert (record.class_name, record.arguments) == ("posix.mkdir", (f"{tmp_path}/made",))
    assert not (tmp_path / "made").exists()


def test_a_mindspore_file_that_we_gave_a_checksum_cannot_be_cut_between_entries():
    whole = file_bytes({**weights(), "note": "text"}, "mindspore", checksum=True)
    for length in range(1, len(whole)):
        with pytest.raises(nl.FormatError, match="truncated"):
            nl.load(io.BytesIO(whole[:length]))
    assert summarise(nl.load(io.BytesIO(whole[:-17]), verify=False)) == summarise(weights())


@pytest.mark.parametrize(
    "double",
    [
        lambda t: [t, t],
        lambda t: {"a": t, "b": (t,)},
        lambda t: collections.OrderedDict(a=t, b=t),
    ],
)
@pytest.mark.parametrize("wrap", [lambda t: t, lambda t: nl.Record("a", "a.B", state=t)])
def test_a_small_value_that_stands_for_an_enormous_tree_is_refused(double, wrap):
    trees = [nl.ones(1)]
    for _ in range(60):
        trees.append(double(trees[-1]))
    assert len(nl.inspect(io.BytesIO(file_bytes(wrap(trees[4]), "pytorch"))).tensors) == 16
    try:
        file_bytes(wrap(trees[60]), "pytorch")
    except nl.FormatError as error:  # `pytest.raises` would keep the tree, and might print it.
        cause = error.cause
    assert cause == "too_large"


def test_so_is_one_long_string_in_many_places():
    with pytest.raises(nl.FormatError, match="allowance"):
        file_bytes([bytes(1 << 20)] * 100_000, "pytorch")


def test_limits_can_be_lowered_and_raised():
    nested = file_bytes([[[nl.ones(1)]]], "pytorch")
    zeros = file_bytes([nl.zeros(1 << 20)], "npz", compress=True)
    for content, limits in [
        (nested, {"max_depth": 2}),
        (nested, {"max_values": 2}),
        (zeros, {"allowance": 0}),
    ]:
        with pytest.raises(nl.FormatError, match=next(iter(limits))) as raised:
            nl.load(io.BytesIO(content), limits=limits)
        assert raised.value.cause == "too_large"
    assert (
        nl.load(io.BytesIO(zeros), limits={"allowance": 0, "max_expansion": 2000})[0].size
        == 1 << 20
    )


def holds_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "options", "error", "words"),
    [
        ({"a": [1, range(2)]}, {}, TypeError, r"range at \['a'\]\[1\]"),
        (collections.defaultdict(list), {}, TypeError, "defaultdict"),
        (np.array(["text"]), {}, TypeError, "dtype <U4"),
        (np.ma.array([1], mask=[True]), {}, TypeError, "MaskedArray"),
        (holds_itself(), {}, ValueError, "holds itself"),
        ({"a": {"b": nl.ones(1)}}, {"format": "mxnet"}, nl.FormatError, "mxnet files hold only"),
        ([nl.ones(1)], {"format": "mindspore"}, nl.FormatError, "mindspore files hold a dict"),
        ([nl.ones(1)], {"format": "npy"}, nl.FormatError, "one tensor"),
        (None, {"format": "hdf5"}, ValueError, "hdf5"),
        (None, {"format": 3}, TypeError, "format"),
        (None, {"metadata": {"step": 3}}, TypeError, "step"),
        (None, {"storage_options": {"anon": True}}, ValueError, "remote"),
    ],
)
def test_a_refused_save_leaves_the_earlier_file(value, options, error, words, tmp_path):
    (tmp_path / "a").write_text("earlier")
    with pytest.raises(error, match=words):
        nl.save(tmp_path / "a", value, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda folder: nl.load(folder / "张量"), FileNotFoundError, "张量"),
        (lambda folder: nl.load(folder), IsADirectoryError, "directory"),
        (lambda folder: nl.save(folder, 1), IsADirectoryError, "directory"),
        (lambda folder: nl.save(folder / "no/a", 1), FileNotFoundError, "no/a"),
        (lambda folder: nl.save(f"{folder}/a\0b", 1), ValueError, "null"),
        (lambda folder: nl.save(nl.ones(1), str(folder)), TypeError, "path.*not Tensor"),
        (lambda folder: nl.load(io.StringIO()), TypeError, "'rb'"),
        (lambda folder: nl.save(io.StringIO(), 1), TypeError, "'wb'"),
        (lambda folder: nl.load(folder, limits={"depth": 1}), ValueError, "max_depth"),
        (lambda folder: nl.load(folder, limits={"max_depth": -1}), ValueError, "max_depth"),
        (lambda folder: nl.load(folder, "tpu"), nl.DeviceError, "tpu"),
    ],
)
def test_bad_arguments(call, error, words, tmp_path):
    with pytest.raises(error, match=words):
        call(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def earlier(tmp_path, request):
    path = tmp_path / f"model{getattr(request, 'param', '.pth')}"
    nl.save(path, weights())
    yield path
    assert summarise(nl.load(path)) == summarise(weights())


@pytest.mark.parametrize("earlier", EXTENSIONS, indirect=True)
def test_a_disk_that_takes_no_more(earlier):
    program = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
        try:
            nl.save({str(earlier)!r}, {{"x": nl.ones(1 << 20)}})
        except OSError as error:
            print(error.errno, error.filename)"""
    assert run_python(program) == f"{errno.EFBIG} {earlier}"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_full_device_is_reported():
    with open("/dev/full", "wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
        nl.save(file, weights())


def test_a_kill_in_the_middle(earlier):
    program = f"""if True:
        import os, ndloom as nl
        die = lambda done, total: 0 < done < total and os.kill(os.getpid(), {signal.SIGKILL})
        nl.save({str(earlier)!r}, [nl.ones(5 << 20) for _ in range(8)], progress=die)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL


def test_ctrl_c_is_answered_while_other_threads_run(earlier):
    program = f"""
        import os, signal, threading
        started = threading.Event()
        interrupt = lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            large = nl.broadcast_to(nl.ones(1 << 20), (100, 1 << 20))
            nl.save({str(earlier)!r}, large, "npy", progress=lambda *counts: started.set())
        except KeyboardInterrupt:
            print("interrupted")"""
    assert run_python(program) == "interrupted"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_saving_over_the_file_that_a_tensor_came_from(extension, tmp_path):
    path = tmp_path / f"a{extension}"
    nl.save(path, {"x": nl.arange(300_000)})
    x = nl.load(path)["x"]
    nl.save(path, {"x": x[::-1]})
    y = nl.load(path)["x"]
    path.write_bytes(b"")
    assert nl.all(x + y == 299_999)


def test_a_reader_sees_one_whole_file_while_two_threads_save(tmp_path):
    def save_often(number):
        for _ in range(10):
            nl.save(tmp_path / "a", nl.full(100_000 + number, number))

    save_often(0)
    savers = [threading.Thread(target=save_often, args=[number]) for number in (1, 2)]
    for saver in savers:
        saver.start()
    while any(saver.is_alive() for saver in savers):
        x = nl.load(tmp_path / "a")
        assert nl.all(x == x.size - 100_000)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
