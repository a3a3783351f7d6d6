"""Published weights, downloaded once into a folder of the user's."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from .serialization import load

__all__ = ["download_url_to_file", "get_dir", "load_state_dict_from_url", "set_dir", "urlparse"]

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")
"""Finds the start of a file's SHA-256 in a name such as `resnet18-f37072fd.pth`."""

_chosen: dict[str, str] = {}


def _get_torch_home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME", f"{cache}/torch"))


def get_dir() -> str:
    """The folder of downloads: `hub` in `TORCH_HOME`, unless `set_dir` chose another."""
    return _chosen.get("folder") or os.path.join(_get_torch_home(), "hub")


def set_dir(d: str | os.PathLike[str]) -> None:
    _chosen["folder"] = os.path.expanduser(d)


def tqdm(*args: Any, **kwargs: Any) -> Any:
    """A progress bar. The package of that name is needed only once one is shown."""
    import tqdm  # type: ignore[import-untyped]

    return tqdm.tqdm(*args, **kwargs)


def download_url_to_file(
    url: str, dst: str, hash_prefix: str | None = None, progress: bool = True
) -> None:
    """The file appears only when it is whole, and its SHA-256 starts with `hash_prefix`."""
    target, digest = Path(dst).expanduser(), hashlib.sha256()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, target.name)
        with urllib.request.urlopen(url) as response, partial.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0)) or None
            bar = tqdm(total=size, unit="B", unit_scale=True, disable=None) if progress else None
            while chunk := response.read(1 << 20):
                digest.update(chunk)
                file.write(chunk)
                if bar is not None:
                    bar.update(len(chunk))
        if size not in (None, partial.stat().st_size):
            raise OSError(f"{url} ended after {partial.stat().st_size} of {size} bytes")
        if not digest.hexdigest().startswith(hash_prefix or ""):
            raise RuntimeError(f"{url} has the hash {digest.hexdigest()}, not {hash_prefix}")
        partial.replace(target)


def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """`torch.load` of a file that is downloaded unless it is in `model_dir` already."""
    folder = Path(model_dir or Path(get_dir(), "checkpoints"))
    path = folder / (file_name or Path(urlparse(url).path).name)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        found = HASH_REGEX.search(path.name) if check_hash else None
        download_url_to_file(url, str(path), found[1] if found else None, progress)
    return load(path, map_location, weights_only=weights_only)
