"""C++ reads what Python wrote to a server, and the reverse."""

import functools
import http.server
import json
import os
import ssl
import subprocess

import ndloom as nl
import pytest
from files.helpers import EXTENSIONS, summarise, weights
from files.servers import launch
from files.servers.fixtures import *  # noqa: F403
from files.servers.fixtures import MIB, assert_holds, large, s3_client
from files.servers.web import Ranges, WholeFiles
from files.servers.web_hdfs import web_hdfs
from ndloom._files import remote
from support import BUILD

needs_servers = pytest.mark.remote


def convert(*places, fails=False):
    """Runs examples/convert.cpp, and returns its output or its complaint."""
    program = BUILD / "examples/convert"
    if not program.exists():
        pytest.skip("`make test` builds examples/convert")
    done = subprocess.run([program, *places], capture_output=True, text=True, timeout=300)
    assert done.returncode == fails, done.stderr
    return done.stderr if fails else done.stdout


@pytest.fixture
def local(tmp_path):
    nl.save(tmp_path / "local.pth", weights())
    return tmp_path / "local.pth"


@pytest.fixture(params=["s3", "hdfs"])
def served(request):
    """A folder, and its address for C++."""
    folder = request.getfixturevalue(request.param)
    if request.param == "s3":
        return folder, folder.address
    return folder, request.getfixturevalue("cluster").web_address + folder.path


@needs_servers
@pytest.mark.parametrize(
    "name", [*(f"model{e}" for e in EXTENSIONS), "run#2/权重 a+b%20?c=*&d.pth"]
)
def test_each_language_reads_what_the_other_wrote(served, name, local, tmp_path):
    folder, address = served
    nl.save(f"{folder.address}/{name}", weights(2))
    convert(f"{address}/{name}", tmp_path / "copy")
    assert_holds(tmp_path / "copy", weights(2))
    convert(local, f"{address}/{name}")
    assert_holds(f"{folder.address}/{name}", weights())
    assert folder.names() == [name]


@needs_servers
def test_a_file_of_many_parts(served, tmp_path):
    folder, address = served
    value = large(72)
    nl.save(tmp_path / "large.pth", value)
    convert(tmp_path / "large.pth", f"{address}/large.pth")
    assert_holds(f"{folder.address}/large.pth", value)
    convert(f"{address}/large.pth", tmp_path / "copy")
    assert_holds(tmp_path / "copy", value)


@needs_servers
def test_an_index_finds_its_shards_and_a_missing_file_is_named(served, tmp_path):
    folder, address = served
    with remote.replace(f"{folder.address}/index.json", {}) as file:
        file.write(json.dumps({"weight_map": {name: name for name in weights()}}).encode())
    assert f"{address}/absent: no such file" in convert(f"{address}/absent", fails=True)
    for name, x in weights().items():
        nl.save(f"{folder.address}/{name}", {name: x})
    convert(f"{address}/index.json", tmp_path / "copy")
    assert_holds(tmp_path / "copy", weights())


@needs_servers
def test_s3_after_a_lost_connection(s3, minio_port, monkeypatch, tmp_path):
    address, value = f"{s3.address}/model.pth", large()
    nl.save(address, value)
    nl.save(tmp_path / "other.pth", large())
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "2")

    def through(link, *places, fails=False):
        with link as port, monkeypatch.context() as changed:
            changed.setenv("AWS_ENDPOINT_URL", f"http://{launch.LOOPBACK}:{port}")
            return convert(*places, fails=fails)

    for places in ((tmp_path / "other.pth", address), (address, tmp_path / "copy")):
        assert address in through(launch.failing_link(minio_port, 25 * MIB), *places, fails=True)
    assert_holds(address, value)
    assert not (tmp_path / "copy").exists()
    assert "part1 float32" in through(launch.failing_link(minio_port, MIB), address)

    # A connection that can be made again costs nothing.
    through(launch.failing_link(minio_port, 12 * MIB, mends=True), address, tmp_path / "copy")
    assert_holds(tmp_path / "copy", value)
    through(launch.failing_link(minio_port, 12 * MIB, mends=True), tmp_path / "other.pth", address)
    assert_holds(address, nl.load(tmp_path / "other.pth"))


@needs_servers
def test_a_failed_upload_is_withdrawn(s3, minio_port, monkeypatch, tmp_path):
    nl.save(tmp_path / "large.pth", large())
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    # MinIO lists those of every bucket.
    earlier = s3.client.list_multipart_uploads(s3.name)
    with launch.failing_link(minio_port, 12 * MIB, mends=True) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{launch.LOOPBACK}:{port}")
        convert(tmp_path / "large.pth", f"{s3.address}/model.pth", fails=True)
    assert (s3.names(), s3.client.list_multipart_uploads(s3.name)) == ([], earlier)


@needs_servers
def test_hdfs_after_a_lost_connection(hdfs, cluster, local):
    address = f"{cluster.web_address}{hdfs.path}/model.pth"
    nl.save(address, weights(2))
    cluster.tell_data_node("stop")
    try:
        assert address in convert(local, address, fails=True)
        assert address in convert(address, fails=True)
    finally:
        cluster.tell_data_node("start")
    assert_holds(address, weights(2))
    assert hdfs.names() == ["model.pth"]


@needs_servers
def test_the_settings_are_pythons(s3, installed, monkeypatch, local, tmp_path):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "no credentials" in convert(local, f"{s3.address}/a", fails=True)
    keys = f"aws_access_key_id = {launch.KEY}\r\naws_secret_access_key={launch.SECRET}"
    (tmp_path / "credentials").write_text(f"[default]\naws_access_key_id=x\n[work]\r\n{keys}")
    monkeypatch.setenv("AWS_PROFILE", "work")
    convert(local, f"{s3.address}/a")
    assert "cannot have . or .." in convert(local, f"{s3.address}/b/../c", fails=True)
    assert s3.names() == ["a"]

    launch.write_certificate(tmp_path)
    with launch.minio(installed, tmp_path) as port:
        host, certificate = f"{launch.LOOPBACK}:{port}", str(tmp_path / "public.crt")
        s3_client(f"https://{host}", client_kwargs={"verify": certificate}).mkdir("private")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        settings = {"ACCESS_KEY_ID": launch.KEY, "SECRET_ACCESS_KEY": launch.SECRET}
        for name, value in {**settings, "ENDPOINT": host, "IS_AWS": "0"}.items():
            monkeypatch.setenv(f"S3_{name}", value)
        assert "certificate" in convert(local, "s3://private/a", fails=True)
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        convert(local, "s3://private/a")
        monkeypatch.delenv("AWS_CA_BUNDLE")
        monkeypatch.setenv("S3_VERIFY_SSL", "0")
        assert convert("s3://private/a") == convert(local)
        monkeypatch.setenv("S3_SECRET_ACCESS_KEY", "")
        assert "access is denied" in convert("s3://private/a", fails=True)
        monkeypatch.setenv("DMLC_S3_WRITE_BUFFER_MB", "1")
        assert "must be 5 or more" in convert(local, "s3://private/a", fails=True)


def web_server(handler, folder):
    server = http.server.HTTPServer(
        (launch.LOOPBACK, 0), functools.partial(handler, directory=folder)
    )
    server.requests = []
    return server


@pytest.mark.parametrize("handler", [WholeFiles, Ranges])
def test_https_with_or_without_ranges(handler, local, tmp_path, monkeypatch):
    launch.write_certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "public.crt", tmp_path / "private.key")
    server = web_server(handler, tmp_path)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    nl.save(tmp_path / "b #1", weights())
    (tmp_path / "index").write_text('{"weight_map": {"steps": "b #1"}}')
    with launch.serving(server) as port:
        site = f"https://{launch.LOOPBACK}:{port}"
        assert "certificate" in convert(f"{site}/local.pth", fails=True)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "public.crt"))
        for name in ("local.pth", "index?from=a/b"):
            convert(f"{site}/{name}", tmp_path / "copy")
            assert_holds(tmp_path / "copy", weights())
        assert "absent: no such file" in convert(f"{site}/absent", fails=True)
        assert "not written" in convert(local, f"{site}/a", fails=True)


def test_a_file_that_changes_while_it_is_read_is_refused(local, tmp_path):
    class Changing(Ranges):
        def end_headers(self):
            self.send_header("ETag", str(len(self.server.requests)))
            super().end_headers()

    with launch.serving(web_server(Changing, tmp_path)) as port:
        assert "changed while" in convert(
            f"http://{launch.LOOPBACK}:{port}/{local.name}", fails=True
        )


def test_a_rename_that_the_server_declines_is_an_error(local, tmp_path):
    with web_hdfs(takes_options=False) as (site, files):
        convert(local, f"{site}/a")
        assert "nothing has changed" in convert(local, f"{site}/a", fails=True)
        convert(f"{site}/a", f"file://{tmp_path}/copy")
        assert (list(files), summarise(nl.load(tmp_path / "copy"))) == (
            ["/a"],
            summarise(weights()),
        )


def test_an_unknown_scheme_is_not_taken_for_a_folder(local, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hdfs:/b").mkdir(parents=True)
    assert "reaches s3://, https:// and webhdfs://" in convert(local, "hdfs://b/a", fails=True)
    assert not os.listdir(tmp_path / "hdfs:/b")
