"""Files on S3, on HDFS and wherever else fsspec reaches."""

from __future__ import annotations

import importlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO, Any, Protocol

from . import renaming

_MIB = 1 << 20
# The least that S3 takes for a part of an upload.
_SMALLEST_PART_MIB = 5
_CLIENTS = ("aiobotocore", "aiohttp", "botocore", "fsspec")


class _Place(Protocol):
    """One remote file. Given the name of a shard, `read` opens that in the file's folder."""

    def read(self, shard: str | None) -> AbstractContextManager[IO[bytes]]: ...
    def replace(self) -> AbstractContextManager[IO[bytes]]: ...


class _MissingShardError(FileNotFoundError):
    """Names the shard, where the address is that of its index."""


def _beside(path: str, shard: str | None) -> str:
    return path if shard is None else posixpath.join(posixpath.dirname(path), shard)


def scheme_of(name: str) -> str | None:
    """The `s3` of `s3://bucket/key`, or the whole of a chain such as `simplecache::s3`."""
    found = re.match(r"([a-zA-Z][\w+.:-]*)://", name)
    return found[1].lower() if found else None


def _require(module: str, extra: str, address: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{address} needs the package {module}, which comes with ndloom's `{extra}` extra: "
            f'run pip install ".[{extra}]" in ndloom\'s folder',
            name=module,
        ) from error


@contextmanager
def _through_temporary(
    path: str,
    create: Callable[[str], Any],
    rename: Callable[[str, str], object],
    remove: Callable[[str], object],
) -> Iterator[IO[bytes]]:
    """Writes beside `path`, and takes its name only once everything has arrived."""
    folder, slash, _ = path.rpartition("/")
    temporary = f"{folder}{slash}.ndloom-{os.urandom(8).hex()}.tmp"
    try:
        with create(temporary) as file:
            yield file
        rename(temporary, path)
    except BaseException:
        with suppress(Exception):  # The failure that led here says more.
            remove(temporary)
        raise


def s3_settings(address: str) -> dict[str, Any]:
    """The options of s3fs that MXNet's variables ask for. The AWS ones need no help."""
    given = {name: value for name, value in os.environ.items() if value}
    settings: dict[str, Any] = {}
    if "S3_ACCESS_KEY_ID" in given or "S3_SECRET_ACCESS_KEY" in given:
        names = {"key": "ACCESS_KEY_ID", "secret": "SECRET_ACCESS_KEY", "token": "SESSION_TOKEN"}
        for option, name in names.items():
            settings[option] = given.get(f"S3_{name}", given.get(f"AWS_{name}"))
    if endpoint := given.get("S3_ENDPOINT"):
        settings["endpoint_url"] = endpoint if "://" in endpoint else f"https://{endpoint}"
    client: dict[str, Any] = {}
    if region := given.get("S3_REGION", given.get("AWS_REGION")):
        client["region_name"] = region
    if given.get("S3_VERIFY_SSL", "1") != "1":
        client["verify"] = False
    if given.get("S3_IS_AWS", "1") != "1":
        settings["config_kwargs"] = {"s3": {"addressing_style": "path"}}
    part = given.get("DMLC_S3_WRITE_BUFFER_MB", "64")
    if not part.isdecimal() or int(part) < _SMALLEST_PART_MIB:
        raise ValueError(f"{address}: DMLC_S3_WRITE_BUFFER_MB must be 5 or more, not {part!r}")
    return {**settings, "client_kwargs": client, "default_block_size": int(part) * _MIB}


class _S3:
    def __init__(self, address: str, options: dict[str, Any]) -> None:
        s3fs = _require("s3fs", "s3", address)
        # A cached file system would go on using yesterday's credentials and listings.
        settings = {**s3_settings(address), "skip_instance_cache": True, **options}
        self._system = s3fs.S3FileSystem(**settings)
        self._path = address.partition("://")[2]

    def read(self, shard: str | None) -> Any:
        return self._system.open(_beside(self._path, shard), "rb", cache_type="none")

    @contextmanager
    def replace(self) -> Iterator[IO[bytes]]:
        # An upload in parts becomes visible all at once, when it is committed.
        file = self._system.open(self._path, "wb", autocommit=False)
        try:
            yield file
            file.close()
            file.commit()
        except BaseException:
            file.closed = True
            with suppress(Exception):
                file.discard()
            raise


class _Hdfs:
    """Goes to the client itself, since its fsspec layer cuts a name short at `#` or `?`."""

    def __init__(self, address: str, options: dict[str, Any]) -> None:
        hdfs = _require("hdfs_native", "hdfs", address)
        scheme, _, rest = address.partition("://")
        host, _, path = rest.partition("/")
        self._client = hdfs.Client(f"{scheme}://{host}", options)
        self._path = f"/{path}"

    def read(self, shard: str | None) -> Any:
        return self._client.read(_beside(self._path, shard))

    def replace(self) -> AbstractContextManager[IO[bytes]]:
        client = self._client
        return _through_temporary(
            self._path,
            client.create,
            lambda old, new: client.rename(old, new, overwrite=True),
            client.delete,
        )


class _Fsspec:
    def __init__(self, address: str, options: dict[str, Any]) -> None:
        fsspec = _require("fsspec", "remote", address)
        self._is_web = scheme_of(address) in ("http", "https")
        if self._is_web:
            _require("aiohttp", "remote", address)
        cut = ""
        if scheme_of(address) == "webhdfs":
            _require("requests", "remote", address)
            # fsspec would end the file's name here.
            address, cut, *_ = (*re.split(r"(?s)([#?].*)", address), "")
        try:
            self._system, self._path = fsspec.url_to_fs(address, **options)
        except ValueError as error:
            raise ValueError(f"{address}: {error}") from error
        self._path += cut

    def read(self, shard: str | None) -> Any:
        if not self._is_web:
            return self._system.open(_beside(self._path, shard), "rb")
        from urllib.parse import quote, urljoin

        path = self._path if shard is None else urljoin(self._path, quote(shard))
        with suppress(ValueError):
            file = self._system.open(path, "rb", cache_type="none")
            file.seek(1)
            file.read(1)
            file.seek(0)
            return file
        # The server does not send ranges, so the file comes whole.
        return _Sequential(self._system.open(path, "rb", block_size=0))

    def replace(self) -> AbstractContextManager[IO[bytes]]:
        if self._is_web:
            raise ValueError(f"{self._path}: web addresses can be read, but not written")
        system = self._system
        return _through_temporary(
            self._path,
            lambda path: system.open(path, "wb"),
            lambda old, new: renaming.replace(system, old, new),
            system.rm_file,
        )


class _Sequential(AbstractContextManager["_Sequential"]):
    """Hides the `seek` of a file that claims to have one and does not."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read = file.read
        self._close = file.close

    def __exit__(self, *error: object) -> None:
        self._close()


def _locate(address: str, options: dict[str, Any]) -> _Place:
    scheme = scheme_of(address)
    if scheme in ("s3", "s3a"):
        return _S3(address, options)
    return _Hdfs(address, options) if scheme in ("hdfs", "viewfs") else _Fsspec(address, options)


@contextmanager
def _as_os_errors(address: str) -> Iterator[None]:
    """Each client library has exceptions of its own; callers get an `OSError` with the address."""
    try:
        yield
    except _MissingShardError as error:
        raise FileNotFoundError(f"{address}: its shard {error} is missing") from error
    except FileNotFoundError as error:
        raise FileNotFoundError(
            f"{address}: no such file, or no bucket or folder for it"
        ) from error
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        if isinstance(error, OSError) and library == "builtins":
            raise type(error)(f"{address}: {error}") from error
        # The HDFS client's are plain RuntimeErrors, which may quote a Java stack.
        if isinstance(error, OSError) or library in _CLIENTS or type(error) is RuntimeError:
            reason = str(error).partition("\\n\\tat ")[0]
            raise OSError(f"{address}: {reason}") from error
        raise


@contextmanager
def reading(address: str, options: dict[str, Any]) -> Iterator[Callable[[str | None], IO[bytes]]]:
    """A function that opens the file at `address`, or a shard beside it, until the block ends."""

    def read(shard: str | None) -> IO[bytes]:
        try:
            return files.enter_context(place.read(shard))
        except FileNotFoundError as error:
            if shard is None:
                raise
            raise _MissingShardError(repr(shard)) from error

    with _as_os_errors(address), ExitStack() as files:
        place = _locate(address, options)  # Some files close when their file system is freed.
        yield read


@contextmanager
def replace(address: str, options: dict[str, Any]) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `address` if the block succeeds."""
    with _as_os_errors(address), _locate(address, options).replace() as file:
        yield file
