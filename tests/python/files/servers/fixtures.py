"""Folders on the servers, and the settings that reach them and nothing else."""

import os
from pathlib import Path

import ndloom as nl
import pytest
from files.helpers import summarise
from files.servers import launch

__all__ = ["_no_settings_of_the_user", "cluster", "folder", "hdfs", "installed", "minio_port", "s3"]

MIB = 1 << 20
CREDENTIALS = {"key": launch.KEY, "secret": launch.SECRET}


@pytest.fixture(scope="module")
def installed():
    if "NDLOOM_TEST_SERVERS" not in os.environ:
        pytest.skip("`make test-remote` installs the servers")
    return Path(os.environ["NDLOOM_TEST_SERVERS"])


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "S3_", "DMLC_", "HADOOP_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))


def s3_client(endpoint, **options):
    import s3fs

    return s3fs.S3FileSystem(
        endpoint_url=endpoint, skip_instance_cache=True, **CREDENTIALS, **options
    )


@pytest.fixture(scope="module")
def minio_port(installed, tmp_path_factory):
    with launch.minio(installed, tmp_path_factory.mktemp("minio")) as port:
        yield port


@pytest.fixture(scope="module")
def cluster(installed, tmp_path_factory):
    with launch.hdfs(installed, tmp_path_factory.mktemp("hdfs")) as started:
        yield started


class S3Folder:
    """A new bucket, seen through the server's own client."""

    def __init__(self, port, name):
        self.endpoint = f"http://{launch.LOOPBACK}:{port}"
        self.client = s3_client(self.endpoint, use_listings_cache=False)
        self.client.mkdir(name)
        self.name = name
        self.address = f"s3://{name}"

    def names(self):
        return sorted(path.partition("/")[2] for path in self.client.find(self.name))

    def read(self, name):
        return self.client.cat_file(f"{self.name}/{name}")


class HdfsFolder:
    def __init__(self, cluster, name):
        import hdfs_native

        self.client = hdfs_native.Client(cluster.address)
        self.path = f"/{name}"
        self.client.mkdirs(self.path)
        self.address = cluster.address + self.path

    def names(self):
        files = [entry for entry in self.client.list_status(self.path, True) if not entry.isdir]
        return sorted(entry.path.removeprefix(f"{self.path}/") for entry in files)

    def read(self, name):
        return self.client.read(f"{self.path}/{name}").read()


@pytest.fixture
def s3(minio_port, monkeypatch):
    folder = S3Folder(minio_port, f"bucket-{os.urandom(4).hex()}")
    monkeypatch.setenv("AWS_ENDPOINT_URL", folder.endpoint)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", launch.KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", launch.SECRET)
    monkeypatch.setenv("DMLC_S3_WRITE_BUFFER_MB", "5")
    return folder


@pytest.fixture
def hdfs(cluster):
    return HdfsFolder(cluster, f"folder-{os.urandom(4).hex()}")


@pytest.fixture(params=["s3", "hdfs"])
def folder(request):
    return request.getfixturevalue(request.param)


def large(mebibytes=40):
    return {f"part{i}": nl.random.uniform(mebibytes * MIB // 8) for i in range(2)}


def assert_holds(address, value, **options):
    assert summarise(nl.load(address, **options)) == summarise(value)
