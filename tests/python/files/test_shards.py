"""A model in shards, loaded through its index."""

import io
import json

import ndloom as nl
import pytest
from files.helpers import run_ndloom, summarise

INDEX = "model.safetensors.index.json"
WEIGHTS = {"b": nl.arange(100_000.0), "a": nl.tensor([2**40]), "c": nl.ones((2, 3))}
PLACES = {"b": "2.safetensors", "a": "1.safetensors", "c": "2.safetensors"}


def write_index(folder, places):
    (folder / INDEX).write_text(json.dumps({"metadata": {"total_size": 0}, "weight_map": places}))
    return folder / INDEX


def write_model(folder, format="safetensors"):
    folder.mkdir(exist_ok=True)
    for shard in set(PLACES.values()):
        part = {name: x for name, x in WEIGHTS.items() if PLACES[name] == shard}
        nl.save(folder / shard, part, format)
    return write_index(folder, PLACES)


@pytest.mark.parametrize("format", ["safetensors", "pytorch"])
@pytest.mark.parametrize("mmap", [False, True])
def test_the_shards_come_as_one_dictionary(format, mmap, tmp_path):
    index, counts = write_model(tmp_path, format), []
    loaded = nl.load(index, mmap=mmap, progress=lambda *pair: counts.append(pair))
    assert (list(loaded), summarise(loaded)) == (list(WEIGHTS), summarise(WEIGHTS))
    assert (counts[0], counts[-1], sorted(counts)) == ((0, 400_032), (400_032, 400_032), counts)
    listing = nl.inspect(index)
    assert (listing.format, [entry.name for entry in listing.tensors]) == (format, list(WEIGHTS))


def test_they_convert_to_one_file(tmp_path):
    assert run_ndloom("convert", write_model(tmp_path), tmp_path / "all.npz").returncode == 0
    assert summarise(nl.load(tmp_path / "all.npz")) == summarise(WEIGHTS)


def test_links_subfolders_and_tensors_that_the_index_leaves_out(tmp_path, monkeypatch):
    write_model(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/parts").symlink_to("../blobs")  # Hugging Face's cache is made of links.
    write_index(tmp_path / "snapshot", {name: f"parts/{PLACES[name]}" for name in "ab"})
    monkeypatch.chdir(tmp_path / "snapshot")
    assert summarise(nl.load(INDEX)) == summarise(WEIGHTS)


def test_an_address_finds_its_shards(tmp_path):
    fsspec = pytest.importorskip("fsspec", reason="the `remote` extra is not installed")
    memory = fsspec.filesystem("memory")
    write_model(tmp_path)
    for path in tmp_path.iterdir():
        memory.pipe_file(str(path), path.read_bytes())
    assert summarise(nl.load(f"memory://{tmp_path}/{INDEX}")) == summarise(WEIGHTS)
    memory.rm_file(f"{tmp_path}/2.safetensors")
    with pytest.raises(FileNotFoundError, match=r"shard '2\.safetensors'"):
        nl.load(f"memory://{tmp_path}/{INDEX}")


@pytest.mark.parametrize(
    "name",
    ["../a", "b/../../a", "{}/a", "..\\a", "%2e%2e/a", "file://{}/a", "a\0", "", ".."],
)
@pytest.mark.parametrize("read", [nl.load, nl.inspect])
def test_a_shard_cannot_lie_outside_the_folder(name, read, tmp_path):
    nl.save(tmp_path / "a", WEIGHTS)
    (tmp_path / "model/b").mkdir(parents=True)
    with pytest.raises(nl.FormatError, match="within the index's folder"):
        read(write_index(tmp_path / "model", {"a": name.format(tmp_path)}))


@pytest.mark.parametrize(
    ("places", "error", "words"),
    [
        ({"a": "absent"}, FileNotFoundError, "absent"),
        ({"b": "1.safetensors"}, nl.FormatError, "'1.safetensors' lacks 'b'"),
        ({"a": 1}, nl.FormatError, "no shard for 'a'"),
        ({"a": INDEX}, nl.FormatError, "shard.*JSON text"),
        ({"a": "cut"}, nl.FormatError, "shard 'cut'.*truncated"),
        ({"a": "list"}, nl.FormatError, "shard 'list'.*not named tensors"),
        ([], nl.FormatError, "JSON text"),
    ],
)
def test_what_is_wrong_is_named(places, error, words, tmp_path):
    write_model(tmp_path)
    (tmp_path / "cut").write_bytes((tmp_path / "1.safetensors").read_bytes()[:-1])
    nl.save(tmp_path / "list", [nl.ones(1)])
    with pytest.raises(error, match=words):
        nl.load(write_index(tmp_path, places))


def test_a_file_object_has_no_folder(tmp_path):
    with pytest.raises(nl.FormatError, match="by its path"):
        nl.load(io.BytesIO(write_model(tmp_path).read_bytes()))
