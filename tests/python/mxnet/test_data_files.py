"""Record files, images, and the data sets that are downloaded."""

import functools
import gzip
import hashlib
import http.server
import io
import struct
import tarfile
import threading

import numpy as np
import pytest
from ndloom import mxnet as mx
from ndloom.mxnet import gluon, image, recordio
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder of a web server that stands for Gluon's repository."""
    (folder := tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("MXNET_GLUON_REPO", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MXNET_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_mnist_is_downloaded_once(served):
    (folder := served / "gluon/dataset/mnist").mkdir(parents=True)
    images = struct.pack(">4I", 2051, 4, 5, 3) + PIXELS.tobytes()
    (folder / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    labels = struct.pack(">2I", 2049, 4) + bytes([7, 2, 1, 0])
    (folder / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))
    gluon.data.vision.MNIST(train=False)
    folder.rename(served / "gone")
    picture, label = gluon.data.vision.MNIST(train=False)[1]
    assert (picture.asnumpy().tolist(), label) == (PIXELS[1, ..., None].tolist(), np.int32(2))


def test_cifar_is_unpacked(served):
    (folder := served / "gluon/dataset/cifar100").mkdir(parents=True)
    record = bytes([3, 40]) + bytes([1] * 1024 + [2] * 1024 + [3] * 1024)
    with tarfile.open(folder / "cifar-100-binary.tar.gz", "w:gz") as archive:
        (member := tarfile.TarInfo("cifar-100-binary/train.bin")).size = len(record)
        archive.addfile(member, io.BytesIO(record))
    picture, label = gluon.data.vision.CIFAR100(fine_label=True)[0]
    assert (picture.shape, picture[5, 6].asnumpy().tolist(), label) == ((32, 32, 3), [1, 2, 3], 40)


def test_a_download_with_another_hash_keeps_the_old_file(served, tmp_path):
    (served / "a").write_bytes(b"new")
    (target := tmp_path / "a").write_bytes(b"old")
    url = gluon.utils._get_repo_url() + "a"
    with pytest.raises(RuntimeError, match="has the hash"):
        gluon.utils.download(url, str(target), sha1_hash="0000")
    assert target.read_bytes() == b"old"
    gluon.utils.download(url, str(tmp_path), sha1_hash=hashlib.sha1(b"new").hexdigest())
    assert target.read_bytes() == b"new"


@pytest.fixture
def records(tmp_path):
    file = recordio.MXIndexedRecordIO(tmp_path / "a.idx", tmp_path / "a.rec", "w")
    for key in range(6):
        file.write_idx(
            key, recordio.pack_img((0, key, key, 0), PIXELS // (key + 1), img_fmt=".png")
        )
    file.close()
    return tmp_path / "a.rec"


def test_packed_images_are_bgr(records):
    record = recordio.MXRecordIO(records, "r").read()
    np.testing.assert_equal(recordio.unpack_img(record)[1], PIXELS)
    np.testing.assert_equal(image.imdecode(recordio.unpack(record)[1]).asnumpy(), PIXELS[..., ::-1])


def test_workers_share_a_record_file_whose_index_came_from_windows(records):
    index = records.with_suffix(".idx")
    index.write_text(index.read_text() + "\n", "utf-8-sig", newline="\r\n")
    dataset = gluon.data.vision.ImageRecordDataset(records)
    for picture, label in gluon.data.DataLoader(dataset, 1, True, num_workers=2):
        np.testing.assert_equal(
            picture.asnumpy()[0, ..., ::-1], PIXELS // int(label.asscalar() + 1)
        )


@pytest.mark.parametrize(
    ("cut", "words"), [(slice(-9), "ends within"), (slice(1, None), "no record")]
)
def test_a_damaged_record_file_says_where(records, cut, words):
    records.write_bytes(records.read_bytes()[cut])
    with pytest.raises(mx.MXNetError, match=rf"a\.rec:? {words}.* byte \d+"):
        list(iter(recordio.MXRecordIO(records, "r").read, None))


def test_images_of_any_mode_and_orientation_become_upright_rgb(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(PIXELS).convert("RGBA").save(tmp_path / "a.png", exif=exif)
    np.testing.assert_equal(image.imread(tmp_path / "a.png").asnumpy(), np.rot90(PIXELS, -1))
    Image.fromarray(PIXELS[..., 0].astype("uint16") << 8).save(tmp_path / "b.png")
    np.testing.assert_equal(image.imread(tmp_path / "b.png").asnumpy(), PIXELS[..., [0, 0, 0]])


def test_random_colours_stay_within_their_ranges():
    transforms, x = gluon.data.vision.transforms, mx.nd.array(PIXELS)
    factors = [(transforms.RandomBrightness(0.2)(x) / x)[0, 0, 0].asscalar() for _ in range(50)]
    assert 0.8 <= min(factors) < 0.9 < 1.1 < max(factors) <= 1.2
    gray = mx.nd.image.random_saturation(x, 0, 0).asnumpy()
    np.testing.assert_allclose(gray, (PIXELS @ [0.299, 0.587, 0.114])[..., None].repeat(3, 2), 1e-5)
    assert transforms.RandomColorJitter(0.1, 0.1, 0.1, 0.1)(x.astype("uint8")).dtype is np.uint8
