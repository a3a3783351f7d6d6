"""Worker processes, as the loader sees them."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import multiprocessing.connection
import os
import signal
import socket
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from . import channel
from .reader import Reader
from .worker import GRACE_SECONDS, Answer, Start, serve

_CHECK_SECONDS = 1.0
# A dying process closes its socket first, and on a busy machine may take long over the rest.
_DYING_SECONDS = 30.0

# A worker learns of the loader's end when its socket closes, so no child may keep that open.
_loader_ends: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_inherited_ends() -> None:
    for end in list(_loader_ends):
        end.close()


os.register_at_fork(after_in_child=_close_inherited_ends)


@dataclass
class _Worker:
    index: int
    process: multiprocessing.Process
    end: socket.socket
    unanswered: int = 0
    # How many of those belong to a pass that was left early.
    unwanted: int = 0

    def send(self, request: Any) -> None:
        # A death is reported when the answer is due.
        with contextlib.suppress(ConnectionError):
            channel.send(self.end, request)

    def death(self) -> RuntimeError:
        self.process.join(_DYING_SECONDS)
        code = self.process.exitcode
        if code is None:
            fate = "closed its connection"
        elif code < 0:
            fate = f"was killed by signal {-code} ({signal.strsignal(-code)})"
        else:
            fate = f"exited with code {code}"
        return RuntimeError(f"DataLoader: worker {self.index} (process {self.process.pid}) {fate}")


def _stop(workers: list[_Worker], owner: int) -> None:
    if os.getpid() != owner:
        return
    for worker in workers:
        worker.end.close()
    deadline = time.monotonic() + GRACE_SECONDS
    try:
        for worker in workers:
            worker.process.join(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()


class Pool:
    """Processes that live until it is closed or dropped, or until this one ends in any way."""

    def __init__(
        self, reader: Reader, count: int, init: Callable[[int], object] | None, context: Any
    ) -> None:
        self.workers: list[_Worker] = []
        self.close = weakref.finalize(self, _stop, self.workers, os.getpid())
        try:
            for index in range(count):
                ours, theirs = socket.socketpair()
                _loader_ends.add(ours)
                with theirs, contextlib.ExitStack() as on_failure:
                    on_failure.enter_context(ours)
                    ours.setblocking(True)  # Whatever `socket.setdefaulttimeout` says.
                    arguments = (theirs, reader, index, count, init)
                    process = context.Process(target=serve, args=arguments, daemon=True)
                    process.name = f"DataLoader worker {index}"
                    process.start()
                    self.workers.append(_Worker(index, process, ours))
                    on_failure.pop_all()
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        """False in a forked child too."""
        return self.workers[0].end.fileno() >= 0

    def receive(self, worker: _Worker, timeout: float | None) -> tuple[Answer, Any]:
        """The worker's next answer in this pass."""
        while True:
            self._wait_for(worker, timeout)
            content = channel.receive(worker.end)
            if content is None:
                raise worker.death()
            worker.unanswered -= 1
            if worker.unwanted == 0:
                answer: tuple[Answer, Any] = channel.decode(content)
                return answer
            worker.unwanted -= 1

    def _wait_for(self, worker: _Worker, timeout: float | None) -> None:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not multiprocessing.connection.wait(
            [worker.end], min(deadline - time.monotonic(), _CHECK_SECONDS)
        ):
            # This one may be waiting for a lock that another took to its grave.
            for other in self.workers:
                if not other.process.is_alive():
                    raise other.death()
            if time.monotonic() >= deadline:
                raise TimeoutError(
                    f"DataLoader: worker {worker.index} gave no batch in {timeout} seconds"
                )


class Pass:
    """The batches for `keys`, in order. Workers take turns, each at most `prefetch` ahead.

    It has `pool` to itself until it ends or is dropped, and then hands it to `release`.
    """

    def __init__(
        self,
        pool: Pool,
        release: Callable[[Pool], object],
        keys: Iterator[Any],
        seed: int,
        prefetch: int,
        timeout: float | None,
    ) -> None:
        self._pool, self._keys, self._timeout = pool, keys, timeout
        self._release = weakref.finalize(self, release, pool)
        self._turns: deque[_Worker] = deque()
        for worker in pool.workers:
            worker.unwanted = worker.unanswered
            worker.send(Start(seed + worker.index))
        for worker in pool.workers * prefetch:
            self._ask(worker)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        while self._turns:
            if not self._pool.is_open:
                raise RuntimeError("DataLoader: this pass has lost its workers; start another")
            try:
                answer, value = self._take_turn()
            except BaseException:
                self._pool.close()
                raise
            if not self._turns:
                self._release()
            if answer is Answer.BATCH:
                return value
            if answer is Answer.FAILURE:
                raise value.exception()
        self._release()
        raise StopIteration

    def _take_turn(self) -> tuple[Answer, Any]:
        worker = self._turns[0]
        answer, value = self._pool.receive(worker, self._timeout)
        if answer is not Answer.END:
            self._ask(worker)
        self._turns.popleft()
        return answer, value

    def _ask(self, worker: _Worker) -> None:
        for key in self._keys:
            worker.send(key)
            worker.unanswered += 1
            self._turns.append(worker)
            return
