"""Addresses that need no server of their own, and the settings of those that do."""

import functools
import http.server
import sys
import zipfile

import ndloom as nl
import pytest
from files.helpers import summarise, weights
from files.servers.launch import LOOPBACK, serving
from files.servers.web import Ranges, WholeFiles
from files.servers.web_hdfs import web_hdfs
from ndloom._files.remote import s3_settings

fsspec = pytest.importorskip("fsspec", reason="the `remote` extra is not installed")


def test_any_fsspec_address_is_replaced_whole(tmp_path):
    folder = f"memory://{tmp_path}"
    for scale in (1, 2):
        nl.save(f"{folder}/a#1.params", weights(scale))
    with pytest.raises(ZeroDivisionError):
        nl.save(f"{folder}/a#1.params", weights(3), progress=lambda done, total: 1 / (total - done))
    assert summarise(nl.load(f"{folder}/a#1.params")) == summarise(weights(2))
    assert fsspec.filesystem("memory").find(folder) == [f"{tmp_path}/a#1.params"]


@pytest.mark.parametrize("name", ["run[1]/a.pth", "run*/a?.pth", "run1/[a].pth"])
@pytest.mark.parametrize("chain", ["", "simplecache::", "filecache::"])
def test_a_name_is_never_a_pattern_and_a_cache_never_stale(name, chain, tmp_path):
    folder = f"{chain}memory://{tmp_path}"
    nl.save(f"{folder}/run1/a.pth", weights(3))
    for scale in (1, 2):
        nl.save(f"{folder}/{name}", weights(scale))
        assert summarise(nl.load(f"{folder}/{name}")) == summarise(weights(scale))
    assert summarise(nl.load(f"{folder}/run1/a.pth")) == summarise(weights(3))
    names = {f"{tmp_path}/{name}", f"{tmp_path}/run1/a.pth"}
    assert set(fsspec.filesystem("memory").find(str(tmp_path))) == names


def test_a_store_seen_from_one_of_its_folders(tmp_path):
    for scale in (1, 2):
        nl.save(f"dir://run[1]/a::memory://{tmp_path}", weights(scale))
    assert summarise(nl.load(f"memory://{tmp_path}/run[1]/a")) == summarise(weights(2))


@pytest.mark.parametrize("scheme", ["memory", "local"])
def test_a_folder_is_not_saved_into(scheme, tmp_path):
    (tmp_path / "run").mkdir()
    nl.save(f"{scheme}://{tmp_path}/run/a", weights())
    with pytest.raises(IsADirectoryError, match="run"):
        nl.save(f"{scheme}://{tmp_path}/run", weights())
    assert fsspec.filesystem(scheme).find(str(tmp_path)) == [f"{tmp_path}/run/a"]


@pytest.mark.parametrize("name", ["/a.pth", "/run#2/[a] b?.pth"])
def test_webhdfs_replaces_the_file(name):
    pytest.importorskip("requests", reason="fsspec's WebHDFS client needs it")
    with web_hdfs(takes_options=True) as (site, files):
        for scale in (1, 2):
            nl.save(site + name, weights(scale))
            assert summarise(nl.load(site + name)) == summarise(weights(scale))
        assert list(files) == [name]


def test_a_rename_that_the_server_declines_is_an_error():
    pytest.importorskip("requests", reason="fsspec's WebHDFS client needs it")
    with web_hdfs(takes_options=False) as (site, files):
        nl.save(f"{site}/a", weights(1))
        with pytest.raises(OSError, match=f"{site}/a.*nothing has changed"):
            nl.save(f"{site}/a", weights(2))
        assert (list(files), summarise(nl.load(f"{site}/a"))) == (["/a"], summarise(weights(1)))


def test_a_chained_address_reads_from_an_archive(tmp_path):
    nl.save(tmp_path / "a.pth", weights())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.write(tmp_path / "a.pth", "a.pth")
    assert summarise(nl.load(f"zip://a.pth::{tmp_path}/all.zip")) == summarise(weights())


@pytest.mark.parametrize("handler", [WholeFiles, Ranges])
def test_a_web_server_with_or_without_ranges(handler, tmp_path):
    value = [nl.arange(100_000)]
    nl.save(tmp_path / "a.pth", value)
    server = http.server.HTTPServer((LOOPBACK, 0), functools.partial(handler, directory=tmp_path))
    server.requests = []
    with serving(server) as port:
        site = f"http://{LOOPBACK}:{port}"
        assert summarise(nl.load(f"{site}/a.pth")) == summarise(value)
        assert (len(list(filter(None, server.requests))) > 1) == (handler is Ranges)
        nl.save(tmp_path / "b #1", weights())
        (tmp_path / "index").write_text('{"weight_map": {"steps": "b #1"}}')
        assert summarise(nl.load(f"{site}/index?from=a/b")) == summarise(weights())
        with pytest.raises(FileNotFoundError, match="absent"):
            nl.load(f"{site}/absent")
        with pytest.raises(ValueError, match="not written"):
            nl.save(f"{site}/a.pth", value)


@pytest.mark.parametrize(
    ("scheme", "module", "extra"),
    [("s3", "s3fs", "s3"), ("hdfs", "hdfs_native", "hdfs"), ("http", "fsspec", "remote")],
)
def test_a_missing_extra_is_named(scheme, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        nl.load(f"{scheme}://{LOOPBACK}/a")


def test_an_unknown_scheme_is_not_taken_for_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nosuch:/b").mkdir(parents=True)
    with pytest.raises(ValueError, match=r"nosuch://b/a.*not known"):
        nl.save("nosuch://b/a", weights())


def test_mxnets_variables_become_settings_of_the_client(monkeypatch):
    variables = {
        "S3_ACCESS_KEY_ID": "key",
        "S3_SECRET_ACCESS_KEY": "",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "S3_SESSION_TOKEN": "token",
        "S3_REGION": "eu-west-1",
        "AWS_REGION": "us-west-2",
        "S3_ENDPOINT": "localhost:9000",
        "S3_IS_AWS": "0",
        "S3_VERIFY_SSL": "1",
        "DMLC_S3_WRITE_BUFFER_MB": "8",
    }
    monkeypatch.setattr("os.environ", variables)
    assert s3_settings("s3://b/k") == {
        "key": "key",
        "secret": "secret",
        "token": "token",
        "endpoint_url": "https://localhost:9000",
        "client_kwargs": {"region_name": "eu-west-1"},
        "config_kwargs": {"s3": {"addressing_style": "path"}},
        "default_block_size": 8 << 20,
    }
    variables["DMLC_S3_WRITE_BUFFER_MB"] = "1"
    with pytest.raises(ValueError, match="DMLC_S3_WRITE_BUFFER_MB"):
        s3_settings("s3://b/k")
