"""What `ndloom.save` writes, `ndloom.load` gives back, through every kind of file."""

import collections
import gzip
import io
import os
import threading

import ndloom as nl
import numpy as np
import pytest
from files.helpers import EXTENSIONS, summarise, weights
from support import DTYPES, LAYOUTS, random_tensor

FORMATS = ["safetensors", "pytorch", "mxnet", "mindspore", "npz"]
TREES = [".safetensors", ".pth"]
LACKS = {
    ".safetensors": {"complex128"},
    ".params": {"int16", "uint16", "uint32", "uint64", "complex64", "complex128"},
    ".ckpt": {"complex64", "complex128"},
}


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_dtype_returns_or_is_refused_by_name(extension, tmp_path):
    path = tmp_path / f"a{extension}"
    for dtype in DTYPES:
        value = {"x": random_tensor((3, 5), dtype)}
        if dtype in LACKS.get(extension, ()):
            with pytest.raises(nl.FormatError, match=dtype):
                nl.save(path, value)
        else:
            nl.save(path, value)
            assert summarise(nl.load(path)) == summarise(value)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_every_layout_returns(extension, tmp_path, device):
    value = {
        name: take(random_tensor((10, 10), "float32", device)) for name, take in LAYOUTS.items()
    }
    value["pending"] = 2 * random_tensor(100_003, "float32", device) + 1
    nl.save(tmp_path / f"a{extension}", value, numpy_shapes=extension == ".params")
    assert summarise(nl.load(tmp_path / f"a{extension}")) == summarise(value)


@pytest.mark.parametrize("extension", TREES)
def test_a_tree_returns_as_it_was(extension, tmp_path):
    x = nl.ones(2, requires_grad=True)
    ordered = collections.OrderedDict(z=1, a=nl.zeros(1))
    ordered._metadata = {"": {"version": 1}}
    plain = [None, False, -(2**63), 2**63, -(2**200), -0.0, nl.inf, nl.nan, 1j, "", "é\0"]
    containers = [
        b"\xff",
        bytearray(b"a"),
        (),
        (1,),
        {2},
        frozenset([3]),
        collections.Counter("aab"),
    ]
    ours = [nl.bfloat16, nl.gpu(1), np.float64(0.5), np.bool_(True), np.arange(4, dtype="i2")[::-2]]
    value = {"a/b": [x, x], 3: ordered, (1, "k"): plain, None: containers, "ours": ours}
    nl.save(tmp_path / f"a{extension}", value)
    loaded = nl.load(tmp_path / f"a{extension}")
    assert repr(loaded) == repr(value)
    assert loaded[3]._metadata == ordered._metadata
    assert loaded["a/b"][0].requires_grad
    loaded["ours"][-1][0] = 9


@pytest.mark.parametrize("extension", [*TREES, ".npy"])
def test_a_lone_tensor_returns_alone(extension, tmp_path):
    nl.save(tmp_path / f"a{extension}", nl.arange(3))
    assert nl.load(tmp_path / f"a{extension}").tolist() == [0, 1, 2]


@pytest.mark.parametrize("extension", [*TREES, ".params", ".npz"])
def test_a_list_returns_as_a_list(extension, tmp_path):
    nl.save(tmp_path / f"a{extension}", [nl.full(1, i) for i in range(12)])
    assert [x.item() for x in nl.load(tmp_path / f"a{extension}")] == list(range(12))


def test_pytorchs_format_keeps_aliases_but_not_a_lone_views_buffer(tmp_path):
    base = nl.arange(100_000.0)
    nl.save(tmp_path / "a.pth", [base, base[10:12], base])
    whole, part, again = nl.load(tmp_path / "a.pth")
    part[0] = -1
    assert (whole[10].item(), whole is again) == (-1, True)
    nl.save(tmp_path / "a.pth", base[::20_000])
    assert (tmp_path / "a.pth").stat().st_size < 2000
    assert nl.load(tmp_path / "a.pth").tolist() == [0, 20_000, 40_000, 60_000, 80_000]


@pytest.mark.parametrize(("format", "extension"), list(zip(FORMATS, EXTENSIONS, strict=True)))
def test_the_argument_or_the_extension_chooses_and_the_content_tells(format, extension, tmp_path):
    nl.save(tmp_path / f"a{extension.upper()}", weights())
    nl.save(tmp_path / "b.npy", weights(), format)
    with (tmp_path / f"c{extension}").open("wb") as file:
        nl.save(file, weights())
    assert {nl.inspect(path).format for path in tmp_path.iterdir()} == {format}
    assert summarise(nl.load(tmp_path / "b.npy")) == summarise(weights())


@pytest.mark.parametrize(
    "spell", [str, os.fsencode, lambda path: path, lambda path: f"file://{path}"]
)
@pytest.mark.parametrize("name", ["plain", "张量 #1?", "\udcff"])
def test_paths_of_every_spelling(spell, name, tmp_path):
    (tmp_path / name).mkdir()
    path = tmp_path / name / name
    nl.save(spell(path), weights())
    assert list(path.parent.iterdir()) == [path]
    assert nl.inspect(spell(path)).format == "safetensors"
    assert summarise(nl.load(spell(path))) == summarise(weights())


@pytest.mark.parametrize("format", FORMATS)
def test_file_objects_are_used_from_where_they_stand(format, tmp_path):
    with gzip.open(tmp_path / "a.gz", "wb") as file:
        file.write(b"preamble")
        nl.save(file, weights(), format)
    with gzip.open(tmp_path / "a.gz") as file:
        file.read(8)
        assert summarise(nl.load(file)) == summarise(weights())
        assert file.read() == b""


def test_arrays_can_follow_each_other_in_one_file():
    file = io.BytesIO()
    for length in (1, 2, 3):
        nl.save(file, nl.ones(length), "npy")
    file.seek(0)
    assert [nl.load(file).shape, np.load(file).shape, nl.load(file).shape] == [(1,), (2,), (3,)]


def test_a_pipe_works_at_both_ends():
    value = [nl.arange(300_000)]
    reading, writing = os.pipe()

    def send():
        with open(writing, "wb", buffering=0) as file:
            nl.save(file, value, "pytorch")

    threading.Thread(target=send).start()
    with open(reading, "rb") as file:
        assert summarise(nl.load(file)) == summarise(value)


class Trickle(io.RawIOBase):
    """Moves seven bytes at a time, as an unbuffered file may."""

    def __init__(self, content=b""):
        self.inner = io.BytesIO(content)
        self.seek, self.tell, self.seekable = self.inner.seek, self.inner.tell, self.inner.seekable

    def read(self, count):
        return self.inner.read(min(count, 7))

    def write(self, data):
        return self.inner.write(data[:7])


def test_short_reads_and_writes_lose_nothing():
    file = Trickle()
    nl.save(file, weights())
    assert summarise(nl.load(Trickle(file.inner.getvalue()))) == summarise(weights())


def test_progress_runs_from_nothing_to_everything(tmp_path):
    saving, loading = [], []
    nl.save(tmp_path / "a", weights(), progress=lambda *counts: saving.append(counts))
    nl.load(tmp_path / "a", progress=lambda *counts: loading.append(counts))
    assert (saving[0], saving[-1]) == (loading[0], loading[-1]) == ((0, 40), (40, 40))


def test_the_options_of_each_format(tmp_path):
    zeros = {"x": nl.zeros(10_000)}
    nl.save(tmp_path / "a.safetensors", zeros, metadata={"作者": "me"})
    nl.save(tmp_path / "a.ckpt", zeros, checksum=True)
    nl.save(tmp_path / "a.npz", zeros, compress=True)
    assert nl.inspect(tmp_path / "a.safetensors").metadata == {"作者": "me"}
    assert nl.inspect(tmp_path / "a.ckpt").has_checksum
    assert nl.inspect(tmp_path / "a.npz").bytes < 1000
    for name, option in {"metadata": {"a": "b"}, "compress": True, "checksum": True}.items():
        with pytest.raises(ValueError, match=name):
            nl.save(tmp_path / "a.params", zeros, **{name: option})
