"""The dialects' own calls, where they differ on purpose or take a file of the real framework."""

import io

import ndloom as nl
import pytest
from files.helpers import FIXTURES, expected_of, summarise, weights
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch

CALLS = {
    "mxnet": (mx.nd.save, mx.nd.load),
    "torch": (lambda file, value: torch.save(value, file), torch.load),
    "mindspore": (lambda file, value: ms.save_checkpoint(value, file), ms.load_checkpoint),
}


@pytest.mark.parametrize(
    ("name", "cls"),
    [
        ("mxnet/dtypes.params", mx.nd.NDArray),
        ("mxnet/numpy_shapes.params", mx.nd.NDArray),
        ("torch/dtypes.pth", torch.Tensor),
        ("torch/views_legacy.pth", torch.Tensor),
        ("mindspore/dtypes.ckpt", ms.Parameter),
        ("mindspore/slices.ckpt", ms.Parameter),
    ],
)
def test_each_loads_its_frameworks_files_as_its_own_class(name, cls):
    loaded = CALLS[name.partition("/")[0]][1](FIXTURES / name)
    assert summarise(loaded) == expected_of(name)
    assert set(map(type, loaded.values())) == {cls}


@pytest.mark.parametrize("dialect", CALLS)
def test_each_writes_its_own_format_and_reads_all(dialect, tmp_path):
    value = {name: nl.to_dialect(x, dialect) for name, x in weights().items()}
    buffer = io.BytesIO()
    for file in (tmp_path / "张量.npz", buffer):
        CALLS[dialect][0](file, value)
    (path,) = tmp_path.iterdir()
    assert nl.inspect(path).format.endswith(dialect)
    for _, load in CALLS.values():
        buffer.seek(0)
        assert summarise(load(path)) == summarise(load(buffer)) == summarise(value)


def test_pytorchs_own_classes_come_back():
    loaded = torch.load(FIXTURES / "torch/checkpoint.pth")
    assert (
        repr(loaded["described"])
        == "[torch.Size([2, 3]), torch.float16, device(type='cuda', index=1)]"
    )
    kinds = [
        (type(loaded[name]), loaded[name].requires_grad)
        for name in ("parameter", "frozen", "tracked")
    ]
    assert kinds == [(torch.nn.Parameter, True), (torch.nn.Parameter, False), (torch.Tensor, True)]


def test_the_native_save_takes_them_too(tmp_path):
    value = [torch.nn.Parameter(torch.ones(1)), torch.Size([2]), torch.device("cuda"), torch.half]
    nl.save(tmp_path / "a", [*value, torch.__version__])
    assert repr(torch.load(tmp_path / "a")) == repr([*value, str(torch.__version__)])


def test_what_a_file_would_lose_is_said_at_the_callers_line(tmp_path):
    x = torch.ones(1)
    x.note = "kept nowhere"
    twins = [ms.Parameter(ms.Tensor([value]), "same") for value in (1.0, 2.0)]
    for words, call in {
        "attributes": lambda: torch.save(x, tmp_path / "a"),
        "dense": lambda: mx.nd.load(FIXTURES / "mxnet/sparse.params"),
        "'same'": lambda: ms.save_checkpoint(twins, tmp_path / "a.ckpt"),
        "no checksum": lambda: ms.load_checkpoint(tmp_path / "a.ckpt", crc_check=True),
    }.items():
        with pytest.warns(UserWarning, match=words) as seen:
            call()
        assert seen[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (
            lambda f: torch.save({"args": lambda: 0}, f),
            TypeError,
            r"function at \['args'\]",
        ),
        (
            lambda f: torch.save(1, f, _use_new_zipfile_serialization=False),
            NotImplementedError,
            "zip",
        ),
        (lambda f: torch.save(1, f, pickle_module=io), NotImplementedError, "module 'io'"),
        (
            lambda f: torch.load(FIXTURES / "torch/checkpoint.pth", encoding="latin1"),
            NotImplementedError,
            "latin1",
        ),
        (
            lambda f: torch.load(FIXTURES / "torch/views.pth", lambda *_: "cpu"),
            TypeError,
            "storage",
        ),
        (lambda f: torch.load(FIXTURES / "torch/views.pth", "mps"), RuntimeError, "mps"),
        (lambda f: mx.nd.load(FIXTURES / "torch/checkpoint.pth"), mx.MXNetError, "ndloom.load"),
        (lambda f: torch.save([torch.ones(1).untyped_storage()], f), TypeError, "Storage at"),
        (lambda f: mx.nd.load(FIXTURES / "torch/refused_module.pth"), mx.MXNetError, "Linear"),
        (lambda f: mx.nd.load(FIXTURES / "torch/dtypes.pth"), mx.MXNetError, "int16"),
        (
            lambda f: ms.load_checkpoint(FIXTURES / "torch/checkpoint.pth"),
            ValueError,
            "ndloom.load",
        ),
        (lambda f: ms.load_checkpoint(FIXTURES / "mxnet/list.params"), ValueError, "ndloom.load"),
        (lambda f: ms.load_checkpoint(FIXTURES / "mindspore/crc.ckpt", []), TypeError, "Cell"),
        (lambda f: ms.save_checkpoint([], f, enc_key=bytes(16)), NotImplementedError, "encrypted"),
    ],
)
def test_what_cannot_be_honoured_is_refused(call, error, words, tmp_path):
    with pytest.raises(error, match=words):
        call(tmp_path / "a")
    assert list(tmp_path.iterdir()) == []
