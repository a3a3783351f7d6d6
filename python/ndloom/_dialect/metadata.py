"""What the package metadata says of PyTorch while its dialect stands in for it."""

from __future__ import annotations

import importlib.metadata
from pathlib import Path
from typing import Any

from .._foundation.dialect_names import TORCH_VERSION


class TorchDistribution(importlib.metadata.Distribution):
    def read_text(self, filename: str) -> str | None:
        metadata = f"Metadata-Version: 2.1\nName: torch\nVersion: {TORCH_VERSION}\n"
        return {"METADATA": metadata, "top_level.txt": "torch\n"}.get(filename)

    def locate_file(self, path: Any) -> Any:
        return Path(__file__).parents[1] / path
