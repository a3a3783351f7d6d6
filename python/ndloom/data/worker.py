"""What runs in a worker process."""

from __future__ import annotations

import contextlib
import enum
import os
import pickle
import queue
import random
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .. import _core
from . import channel
from .reader import Reader

GRACE_SECONDS = 1.0
"""How long a worker that is no longer wanted may take to finish its batch."""


class WorkerInfo(NamedTuple):
    """A worker's number among `num_workers`, its seed for this pass, and its copy of the data."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


class Start(NamedTuple):
    """Begins a pass, and gets no answer. Any other request is a key, and gets one."""

    seed: int


class Answer(enum.Enum):
    BATCH = enum.auto()
    FAILURE = enum.auto()
    END = enum.auto()


class Failure:
    """An exception on its way to the loader, which it reaches even if it cannot be pickled."""

    def __init__(self, error: Exception, worker: int) -> None:
        self.summary = traceback.format_exception_only(error)[0].strip()
        self.note = f"In DataLoader worker {worker}:\n{''.join(traceback.format_exception(error))}"
        self.pickled = b""
        with contextlib.suppress(Exception):
            self.pickled = pickle.dumps(error)

    def exception(self) -> Exception:
        try:
            error: Exception = pickle.loads(self.pickled)
        except Exception:
            error = RuntimeError(self.summary)
        error.add_note(self.note.rstrip())
        return error


_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Describes the worker that calls it. Outside a worker, None."""
    return _info


def _enter_pass(info: WorkerInfo) -> None:
    global _info
    _info = info
    _core.DEFAULT_STREAM.seed(info.seed)
    random.seed(info.seed)
    if numpy := sys.modules.get("numpy"):
        # The same two words would give NumPy the very numbers that `random` draws.
        numpy.random.seed([*divmod(info.seed, 2**32), 1])


def _requests(loader: socket.socket) -> Iterator[memoryview]:
    """Ends when the loader closes or dies, and then ends the process too, should it be stuck."""
    waiting: queue.SimpleQueue[memoryview | None] = queue.SimpleQueue()
    is_closed = threading.Event()

    def listen() -> None:
        try:
            while (request := channel.receive(loader)) is not None:
                waiting.put(request)
        finally:
            is_closed.set()
            waiting.put(None)
            time.sleep(GRACE_SECONDS)
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while (request := waiting.get()) is not None and not is_closed.is_set():
        yield request


class _Server:
    def __init__(
        self, reader: Reader, index: int, count: int, init: Callable[[int], object] | None
    ) -> None:
        self.reader, self.index, self.count, self.init = reader, index, count, init
        self.stream: Iterator[Any] | None = None
        self.init_failure: Failure | None = None

    def start(self, seed: int) -> None:
        _enter_pass(WorkerInfo(self.index, self.count, seed, self.reader.dataset))
        self.stream = None
        init, self.init = self.init, None
        try:
            if init is not None:
                init(self.index)
        except Exception as error:
            self.init_failure = Failure(error, self.index)

    def answer(self, key: Any) -> tuple[Answer, Any]:
        if self.init_failure is not None:
            return Answer.FAILURE, self.init_failure
        if not self.reader.is_stream:
            return Answer.BATCH, self.reader.fetch(key)
        if self.stream is None:
            self.stream = self.reader.stream()
        for batch in self.stream:
            return Answer.BATCH, batch
        return Answer.END, None


def serve(
    loader: socket.socket,
    reader: Reader,
    index: int,
    count: int,
    init: Callable[[int], object] | None,
) -> None:
    """A worker's whole life."""
    # Ctrl-C is for the loader's process to answer. Unlike SIG_IGN, a handler is not inherited.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _core.set_num_threads(1)
    loader.setblocking(True)
    server = _Server(reader, index, count, init)
    for content in _requests(loader):
        request = channel.decode(content)
        if isinstance(request, Start):
            server.start(request.seed)
            continue
        try:
            channel.send(loader, server.answer(request))
        except Exception as error:
            with contextlib.suppress(ConnectionError):
                channel.send(loader, (Answer.FAILURE, Failure(error, index)))
