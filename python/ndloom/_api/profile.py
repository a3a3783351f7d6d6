"""Which kernels ran, and what they cost."""

from __future__ import annotations

import os
from typing import Self

from .. import _core


class profile:  # noqa: N801
    """Records the kernels of a `with` block, which ends by finishing their work.

    Printing it gives a table, the costliest kernel first. `kernels` lists each run, with its
    `kind`, the `operations` that it fused, its `size`, `device`, `thread`, `start`, `duration`,
    `bytes_read` and `bytes_written`.
    """

    def __init__(self) -> None:
        self.kernels: list[_core.KernelRun] = []

    def __enter__(self) -> Self:
        _core.start_profile()
        return self

    def __exit__(self, *exception: object) -> None:
        self.kernels = _core.stop_profile()

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the kernels as a JSON trace, which Perfetto opens."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(_core.to_trace(self.kernels))

    def __repr__(self) -> str:
        return _core.summarise(self.kernels)
