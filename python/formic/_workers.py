"""Work in copies of this process.

They are forked, so they have every class that a script or a notebook has defined, and the inputs that have been read.
"""

from __future__ import annotations

import os
import sys

from ._errors import RunError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess
    from typing import Any, TypeAlias

    # An answer, or else an exception. A generator cannot raise every exception: `StopIteration` would just end it.
    Reply: TypeAlias = tuple[Any, BaseException | None]


def spread(work: Callable[[int], object], count: int, processes: int) -> Generator[Reply, None, None]:
    """`work` for each number below `count`, in any order. With one process, it is done in this one."""
    if processes <= 1:
        return (_attempt(work, number) for number in range(count))
    # Once here, and not in each copy whose component asks for an array.
    import numpy  # noqa: F401

    return _in_copies(work, count, processes)


def apart(work: Callable[[], object]) -> None:
    """Does `work` in a copy, and raises its exception here."""
    ((_, error),) = _in_copies(lambda _: work(), 1, 1)
    if error is not None:
        raise error


def _attempt(work: Callable[[int], object], number: int) -> Reply:
    try:
        return work(number), None
    except BaseException as error:
        return None, error


def _in_copies(work: Callable[[int], object], count: int, processes: int) -> Generator[Reply, None, None]:
    """Closing it ends the copies at once."""
    import multiprocessing
    from contextlib import suppress
    from multiprocessing.connection import wait

    from threadpoolctl import ThreadpoolController

    # A worker of the user's own pool may start no processes.
    if not hasattr(os, "fork") or multiprocessing.current_process().daemon:
        yield from spread(work, count, 1)
        return
    context, numbers = multiprocessing.get_context("fork"), iter(range(count))
    openmp = ThreadpoolController().select(user_api="openmp")
    workers: dict[Connection, BaseProcess] = {}
    try:
        for _ in range(processes):
            near, far = context.Pipe()
            worker = context.Process(target=_serve, args=(work, far, openmp))
            worker.start()
            workers[near] = worker
            far.close()
            near.send(next(numbers, None))
        busy = list(workers)[:count]
        while busy:
            ready = wait(busy)
            for near in [near for near in busy if near in ready]:
                answer = _receive(near, workers[near])
                number = next(numbers, None)
                # If it has died, the reply says so, or the next one will.
                with suppress(ConnectionError):
                    near.send(number)
                if number is None:
                    busy.remove(near)
                yield answer
    finally:
        for near, process in workers.items():
            process.kill()
            process.join()
            near.close()


def _receive(near: Connection, process: BaseProcess) -> Reply:
    try:
        answer, failure = near.recv()
    except (EOFError, ConnectionError):
        process.join()
        status = process.exitcode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return None, RunError(f"a worker process {how}; to make the runs in one process, ask for one thread")
    if failure is None:
        return answer, None
    from ._transport import unpack

    return None, unpack(failure)


def _serve(work: Callable[[int], object], far: Connection, openmp: Any) -> None:
    import signal
    import threading

    # The parent hears Ctrl-C too, and ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The threads that OpenMP had are gone after a fork, and it would wait for them for ever.
    openmp.limit(limits=1)
    while (number := far.recv()) is not None:
        answer, error = _attempt(work, number)
        # It is killed once it has replied, so what a component has printed must be out by then.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if error is None:
            far.send((answer, None))
        else:
            from ._transport import pack

            far.send((None, pack(error)))


def _exit_with_parent() -> None:
    """A worker that outlived a killed parent would keep the result folder locked."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
