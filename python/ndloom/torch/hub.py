"""Published weights, downloaded once into a folder of the user's."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from .._dialect.downloads import fetch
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
    fetch(url, dst, "sha256", hash_prefix, tqdm if progress else None)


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
