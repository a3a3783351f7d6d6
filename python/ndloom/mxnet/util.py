"""What libraries ask before they choose between `nd` and `np`, which is absent."""

import os

__all__ = ["is_np_array", "is_np_shape", "makedirs"]


def is_np_array() -> bool:
    return False


is_np_shape = is_np_array


def makedirs(d: str) -> None:
    os.makedirs(os.path.expanduser(d), exist_ok=True)
