"""Round trips against a real S3 server and a real HDFS."""

import json
import signal
import subprocess
import sys

import ndloom as nl
import pytest
from files.helpers import EXTENSIONS, run_ndloom, summarise, weights
from files.servers import launch
from files.servers.fixtures import *  # noqa: F403
from files.servers.fixtures import MIB, S3Folder, assert_holds, large, s3_client
from ndloom import mindspore as ms
from ndloom import mxnet as mx
from ndloom import torch
from ndloom._files import remote

pytestmark = pytest.mark.remote


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_the_server_holds_the_bytes_of_a_local_file(folder, extension, tmp_path):
    name = f"model{extension}"
    nl.save(f"{folder.address}/{name}", weights())
    nl.save(tmp_path / name, weights())
    assert folder.read(name) == (tmp_path / name).read_bytes()
    assert_holds(f"{folder.address}/{name}", weights())


@pytest.mark.parametrize("name", ["run#2.pth", "run#2/权重 a+b%20?c=*.params"])
def test_saving_twice_to_one_awkward_name(folder, name):
    for scale in (1, 2):
        nl.save(f"{folder.address}/{name}", weights(scale))
        assert_holds(f"{folder.address}/{name}", weights(scale))
    assert folder.names() == [name]


@pytest.mark.parametrize("name", ["model.pth", "run[1]#2/权重 a?.pth"])
def test_saving_twice_through_webhdfs(hdfs, cluster, name):
    address = f"{cluster.web_address}{hdfs.path}/{name}"
    for scale in (1, 2):
        nl.save(address, weights(scale))
        assert_holds(address, weights(scale))
        assert_holds(f"{hdfs.address}/{name}", weights(scale))
    assert hdfs.names() == [name]


def test_an_index_finds_its_shards(folder):
    for name, x in weights().items():
        nl.save(f"{folder.address}/{name}", {name: x})
    index = json.dumps({"weight_map": {name: name for name in weights()}})
    with remote.replace(f"{folder.address}/index.json", {}) as file:
        file.write(index.encode())
    assert_holds(f"{folder.address}/index.json", weights())


def test_a_file_of_many_parts_and_blocks(folder):
    value = large()
    nl.save(f"{folder.address}/large.pth", value)
    assert_holds(f"{folder.address}/large.pth", value)


def test_the_dialects_own_calls(folder):
    a, b = mx.nd.zeros((100, 200)), mx.nd.ones((100, 200))
    for value in ([a, b], {"A": a, "B": b}):
        mx.nd.save(f"{folder.address}/array", value)
        loaded = mx.nd.load(f"{folder.address}/array")
        assert (type(loaded), summarise(loaded)) == (type(value), summarise(value))
    torch.save({"w": torch.arange(3)}, f"{folder.address}/state")
    assert torch.load(f"{folder.address}/state")["w"].tolist() == [0, 1, 2]
    ms.save_checkpoint([ms.Parameter(ms.Tensor([1.5]), "w")], f"{folder.address}/net")
    assert ms.load_checkpoint(f"{folder.address}/net.ckpt")["w"].tolist() == [1.5]


def test_the_command_line(s3, hdfs):
    nl.save(f"{s3.address}/a.pth", weights())
    assert run_ndloom("convert", f"{s3.address}/a.pth", f"{hdfs.address}/b.params").returncode == 0
    listing = json.loads(run_ndloom("inspect", "--json", f"{hdfs.address}/b.params").stdout)
    assert (listing["format"], len(listing["tensors"])) == ("mxnet", 2)
    assert_holds(f"{hdfs.address}/b.params", weights())


def test_a_missing_file_is_named(folder):
    with pytest.raises(FileNotFoundError, match=f"{folder.address}/absent"):
        nl.load(f"{folder.address}/absent")
    with pytest.raises(mx.MXNetError, match="no such file"):
        mx.nd.load(f"{folder.address}/absent")


def test_a_save_that_is_abandoned_leaves_the_earlier_file_and_nothing_else(folder):
    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    address = f"{folder.address}/model.pth"
    nl.save(address, weights())
    with pytest.raises(KeyboardInterrupt):
        nl.save(address, large(), progress=interrupt)
    with pytest.raises(TypeError, match="cannot be saved"):
        nl.save(address, [object()])
    assert_holds(address, weights())
    assert folder.names() == ["model.pth"]
    if isinstance(folder, S3Folder):
        assert folder.client.list_multipart_uploads(folder.name) == []


def test_a_kill_leaves_the_earlier_file(folder):
    address = f"{folder.address}/model.pth"
    nl.save(address, weights())
    program = f"""if True:
        import os, ndloom as nl
        die = lambda done, total: done and os.kill(os.getpid(), {signal.SIGKILL})
        nl.save({address!r}, [nl.ones(5 << 20) for _ in range(5)], progress=die)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGKILL
    assert_holds(address, weights())


def test_s3_after_a_lost_connection(s3, minio_port, monkeypatch):
    import s3fs

    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    address, value = f"{s3.address}/model.pth", large()
    nl.save(address, value)
    for transfer in (
        lambda **options: nl.save(address, large(), **options),
        lambda **options: nl.load(address, **options),
    ):
        with launch.failing_link(minio_port, 25 * MIB) as port:
            options = {
                "endpoint_url": f"http://{launch.LOOPBACK}:{port}",
                "config_kwargs": {"retries": {"max_attempts": 0}},
            }
            with pytest.raises(OSError, match=address):
                transfer(storage_options=options)
    assert_holds(address, value)


def test_hdfs_after_a_lost_connection(hdfs, cluster):
    stopped = []

    def stop_once(done, total):
        if done and not stopped:
            stopped.append(cluster.tell_data_node("stop"))

    address = f"{hdfs.address}/model.pth"
    nl.save(address, weights())
    try:
        with pytest.raises(OSError, match=address):
            nl.save(address, large(140), progress=stop_once)
    finally:
        if stopped:
            cluster.tell_data_node("start")
    assert_holds(address, weights())
    assert hdfs.names() == ["model.pth"]


def test_inspecting_fetches_little(s3, minio_port, monkeypatch):
    for extension in EXTENSIONS:
        nl.save(f"{s3.address}/large{extension}", large(16))
    with launch.failing_link(minio_port, 4 * MIB) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{launch.LOOPBACK}:{port}")
        for extension in EXTENSIONS:
            listing = nl.inspect(f"{s3.address}/large{extension}")
            assert [entry.bytes for entry in listing.tensors] == [8 * MIB] * 2


def test_an_aws_profile(s3, monkeypatch, tmp_path):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(OSError, match="credentials"):
        nl.save(f"{s3.address}/a", weights())
    keys = f"aws_access_key_id={launch.KEY}\naws_secret_access_key={launch.SECRET}"
    (tmp_path / "credentials").write_text(f"[work]\n{keys}\n")
    monkeypatch.setenv("AWS_PROFILE", "work")
    nl.save(f"{s3.address}/a", weights())
    assert s3.names() == ["a"]


def test_mxnets_variables_come_before_those_of_aws(s3, installed, monkeypatch, tmp_path):
    launch.write_certificate(tmp_path)
    with launch.minio(installed, tmp_path) as port:
        host = f"{launch.LOOPBACK}:{port}"
        trusting = {"verify": str(tmp_path / "public.crt")}
        client = s3_client(f"https://{host}", client_kwargs=trusting)
        client.mkdir("private")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
        monkeypatch.setattr(type(client), "retries", 1)
        settings = {"ACCESS_KEY_ID": launch.KEY, "SECRET_ACCESS_KEY": launch.SECRET}
        for name, value in {**settings, "ENDPOINT": host, "IS_AWS": "0"}.items():
            monkeypatch.setenv(f"S3_{name}", value)
        with pytest.raises(mx.MXNetError, match=r"(?i)certificate"):
            mx.nd.save("s3://private/a", mx.nd.ones(2))
        monkeypatch.setenv("S3_VERIFY_SSL", "0")
        mx.nd.save("s3://private/a", mx.nd.ones(2))
        assert mx.nd.load_frombuffer(client.cat_file("private/a"))[0].asnumpy().tolist() == [1, 1]
        monkeypatch.setenv("S3_SECRET_ACCESS_KEY", "")
        with pytest.raises(PermissionError, match="s3://private/a"):
            nl.load("s3://private/a")


def test_an_hdfs_address_without_a_host_means_the_configured_one(
    hdfs, cluster, monkeypatch, tmp_path
):
    setting = f"<property><name>fs.defaultFS</name><value>{cluster.address}</value></property>"
    (tmp_path / "core-site.xml").write_text(f"<configuration>{setting}</configuration>")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    nl.save(f"hdfs://{hdfs.path}/a", weights())
    assert_holds(f"{hdfs.address}/a", weights())
