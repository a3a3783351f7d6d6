"""Small files, at any path or address that checkpoints can have."""

import os
from pathlib import Path

from .streams import File, open_source, open_target


def read_bytes(file: File) -> bytes:
    with open_source(file, None) as source:
        if isinstance(source, bytes):
            return Path(os.fsdecode(source)).read_bytes()
        return source.read(0, source.size)


def write_bytes(file: File, content: bytes) -> None:
    """An earlier file stays whole if this fails."""
    with open_target(file, None) as target:
        if not isinstance(target, bytes):
            target.write(content)
            return
        path = Path(os.fsdecode(target)).resolve()
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
