"""Files from the web."""

from __future__ import annotations

import hashlib
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any


def fetch(
    url: str,
    destination: str,
    algorithm: str,
    hash_prefix: str | None,
    make_bar: Callable[..., Any] | None = None,
) -> None:
    """The file appears only when it is whole, and its hash starts with `hash_prefix`."""
    target, digest = Path(destination).expanduser(), hashlib.new(algorithm)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder, target.name)
        with urllib.request.urlopen(url) as response, partial.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0)) or None
            bar = make_bar and make_bar(total=size, unit="B", unit_scale=True, disable=None)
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
