"""`load(path, mmap=True)`."""

import io

import ndloom as nl
import ndloom.torch as torch
import pytest
from files.helpers import EXTENSIONS, FIXTURES, summarise
from support import LARGE, random_tensor


def is_mapped(path):
    with open("/proc/self/maps") as maps:
        return str(path) in maps.read()


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_mapped_tensors_are_those_that_were_saved(extension, tmp_path):
    # The odd lengths leave later tensors misaligned in some formats.
    dtypes = ["uint8", "float64", "bool", "float16", "float32"]
    saved = {name: random_tensor(LARGE, name) for name in dtypes} | {"small": nl.ones(3)}
    nl.save(tmp_path / f"a{extension}", saved)
    assert summarise(nl.load(tmp_path / f"a{extension}", mmap=True)) == summarise(saved)


@pytest.mark.filterwarnings("ignore:.*(sparse|float8|TorchScript)")
def test_the_frameworks_files_map_as_they_load():
    compared = 0
    for path in sorted(FIXTURES.glob("*/*")):
        try:
            read = nl.load(path)
        except nl.FormatError:
            continue
        assert summarise(nl.load(path, mmap=True)) == summarise(read), path
        compared += 1
    assert compared > 10


@pytest.mark.parametrize("extension", [".safetensors", ".pth"])
def test_the_file_and_the_tensor_do_not_change_each_other(extension, tmp_path):
    path = tmp_path / f"a{extension}"
    nl.save(path, {"x": nl.ones(LARGE), "y": nl.ones(LARGE)})
    content = path.read_bytes()
    loaded = nl.load(path, mmap=True)
    assert is_mapped(path)
    loaded["x"] += 1
    nl.synchronize()
    assert path.read_bytes() == content
    nl.save(path, {"z": loaded["x"] * 5})
    assert [x.mean().item() for x in (*loaded.values(), nl.load(path)["z"])] == [2, 1, 10]
    del loaded
    nl.synchronize()
    assert not is_mapped(path)


def test_checksums_are_still_verified(tmp_path):
    path = tmp_path / "a.pth"
    nl.save(path, nl.zeros(LARGE))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] = 1
    path.write_bytes(content)
    with pytest.raises(nl.FormatError, match="checksum"):
        nl.load(path, mmap=True)
    assert not is_mapped(path)


def test_pytorchs_call_maps_too(tmp_path):
    x = torch.arange(LARGE)
    torch.save([x, x[5:]], tmp_path / "a.pt")
    whole, tail = torch.load(tmp_path / "a.pt", mmap=True)
    tail[0] = -1
    assert is_mapped(tmp_path / "a.pt")
    assert whole[4:7].tolist() == [4, -1, 6]


def test_only_a_path_can_be_mapped():
    file = io.BytesIO()
    nl.save(file, nl.ones(2))
    file.seek(0)
    with pytest.raises(ValueError, match="mmap needs the path of a local file"):
        nl.load(file, mmap=True)
