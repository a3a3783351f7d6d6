"""Splitting batches, clipping gradients, and fetching files."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import math
import os
import warnings
from collections.abc import Sequence
from typing import Any, Self

from ... import _core, _functions, _parts
from ..._dialect.downloads import fetch
from ..context import Context
from ..ndarray import NDArray, array, slice_axis

__all__ = ["check_sha1", "clip_global_norm", "download", "split_and_load", "split_data"]

_OFFICIAL_REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/"


def split_data(
    data: NDArray, num_slice: int, batch_axis: int = 0, even_split: bool = True
) -> list[NDArray]:
    """`num_slice` parts, of which the first are longer if they cannot all be equal."""
    share, rest = divmod(data.shape[batch_axis], num_slice)
    if (even_split and rest) or not share:
        raise ValueError(
            f"shape {data.shape} does not make {num_slice} parts along axis {batch_axis}"
        )
    edges = [index * share + min(index, rest) for index in range(num_slice + 1)]
    return [slice_axis(data, batch_axis, *pair) for pair in itertools.pairwise(edges)]


def split_and_load(
    data: Any, ctx_list: Sequence[Context], batch_axis: int = 0, even_split: bool = True
) -> list[NDArray]:
    """A part on each context."""
    data = data if isinstance(data, NDArray) else array(data, ctx_list[0])
    parts = split_data(data, len(ctx_list), batch_axis, even_split) if ctx_list[1:] else [data]
    return [part.as_in_context(ctx) for part, ctx in zip(parts, ctx_list, strict=True)]


def clip_global_norm(
    arrays: Sequence[NDArray], max_norm: float, check_isfinite: bool = True
) -> Any:
    """Scales all alike to limit their joint norm.

    Returns that: a number if it checks, else an array.
    """
    norm = _parts.clip_gradient_norm([x.detach() for x in arrays], max_norm, 2, 1e-8)
    if not check_isfinite:
        return _functions.reshape(norm, 1)
    if not math.isfinite(number := _core.item(norm)):
        warnings.warn("clip_global_norm: the norm is not finite", stacklevel=2)
    return number


def check_sha1(filename: str, sha1_hash: str) -> bool:
    """Whether the file's SHA-1 starts with `sha1_hash`."""
    with open(filename, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest().startswith(sha1_hash)


def download(
    url: str,
    path: str | None = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
) -> str:
    """Fetches to `path`, or into it if it is a folder, unless the right file is there."""
    target = os.path.expanduser(path or ".")
    if os.path.isdir(target):
        target = os.path.normpath(os.path.join(target, url.rpartition("/")[2]))
    if not overwrite and os.path.exists(target) and check_sha1(target, sha1_hash or ""):
        return target
    os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
    for _ in range(retries):
        with contextlib.suppress(OSError):
            fetch(url, target, "sha1", sha1_hash)
            return target
    fetch(url, target, "sha1", sha1_hash)
    return target


def _get_repo_url() -> str:
    return os.environ.get("MXNET_GLUON_REPO", _OFFICIAL_REPOSITORY).removesuffix("/") + "/"


def _get_repo_file_url(namespace: str, filename: str) -> str:
    return f"{_get_repo_url()}{namespace}/{filename}"


class HookHandle:
    """Takes a hook away at `detach`, or at the end of a `with` block."""

    def __init__(self, hooks: dict[int, Any], hook: Any) -> None:
        self._hooks, self._key = hooks, id(hook)
        hooks[self._key] = hook

    def detach(self) -> None:
        self._hooks.pop(self._key, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()
