"""Messages between a loader and a worker.

Each is written to a file in memory, and only its descriptor crosses the socket. So a sender does
not wait for the receiver, a message arrives whole or not at all, and nothing outlives a process.
"""

from __future__ import annotations

import mmap
import os
import pickle
import socket
from typing import IO, Any

from .. import _core

_LENGTH_BYTES = 8


def _new_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("ndloom-batch"), "wb")
    import tempfile

    return tempfile.TemporaryFile()


def _is_tensors(buffer: pickle.PickleBuffer) -> bool:
    owner: object = memoryview(buffer)
    while isinstance(owner, memoryview):
        owner = owner.obj
    return isinstance(owner, _core.TensorBase)


def send(channel: socket.socket, message: Any) -> None:
    """Raises ConnectionError if the other end is closed."""
    elements: list[memoryview] = []

    def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
        # A tensor copies itself out of the read-only file. An array would stay there, read-only.
        if is_tensors := _is_tensors(buffer):
            elements.append(buffer.raw())
        return not is_tensors

    pickled = pickle.dumps(message, 5, buffer_callback=stays_in_pickle)
    with _new_file() as file:
        for part in (memoryview(pickled), *elements):
            file.write(part.nbytes.to_bytes(_LENGTH_BYTES))
            file.write(part)
        file.flush()
        socket.send_fds(channel, [b"."], [file.fileno()], getattr(socket, "MSG_NOSIGNAL", 0))


def receive(channel: socket.socket) -> memoryview | None:
    """The next message, for `decode`; None once the other end is closed."""
    try:
        mark, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    except ConnectionResetError:
        # It was closed with messages unread. Those that it had sent are still to come.
        return receive(channel)
    if not mark:
        return None
    if not descriptors:
        raise OSError("DataLoader: a batch was lost, as this process has too many open files")
    try:
        flags = mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0)
        return memoryview(mmap.mmap(descriptors[0], 0, flags, mmap.PROT_READ))
    finally:
        os.close(descriptors[0])


def decode(content: memoryview) -> Any:
    parts = []
    while content:
        end = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES])
        parts.append(content[_LENGTH_BYTES:end])
        content = content[end:]
    return pickle.loads(parts[0], buffers=parts[1:])
