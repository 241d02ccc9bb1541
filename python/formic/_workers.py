"""Work in copies of this process.

They are forked, so they have every class that a script or a notebook has defined, and the inputs that have been read.
"""

from __future__ import annotations

import os
import sys

from ._errors import RunError, traceback_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess
    from typing import Any, NoReturn, TypeVar

    Answer = TypeVar("Answer")


def spread(work: Callable[[int], Answer], count: int, processes: int) -> Iterator[Answer]:
    """`work` for each number below `count`, in any order. With one process, it is done in this one."""
    if processes > 1:
        # Once here, and not in each copy whose component asks for an array.
        import numpy  # noqa: F401

        yield from in_copies(work, count, processes)
    else:
        yield from map(work, range(count))


def in_copies(work: Callable[[int], Answer], count: int, processes: int) -> Iterator[Answer]:
    """The same in `processes` copies, where there can be any. The first exception ends them all, and is raised here."""
    import multiprocessing
    from multiprocessing.connection import wait

    # A worker of the user's own pool may start no processes.
    if not hasattr(os, "fork") or multiprocessing.current_process().daemon:
        yield from map(work, range(count))
        return
    context, numbers = multiprocessing.get_context("fork"), iter(range(count))
    workers: dict[Connection, BaseProcess] = {}
    try:
        for _ in range(processes):
            near, far = context.Pipe()
            worker = context.Process(target=_serve, args=(work, far))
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
                near.send(number)
                if number is None:
                    busy.remove(near)
                yield answer
    finally:
        for near, process in workers.items():
            process.kill()
            process.join()
            near.close()


def _receive(near: Connection, process: BaseProcess) -> Any:
    try:
        answer, failure = near.recv()
    except (EOFError, ConnectionError):
        process.join()
        status = process.exitcode or 0
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        raise RunError(f"a worker process {how}; to make the runs in one process, ask for one thread") from None
    if failure:
        _raise(*failure)
    return answer


def _raise(pickled: bytes, text: str) -> NoReturn:
    import pickle

    try:
        error = pickle.loads(pickled)
    except Exception:
        error = RunError(f"a worker process raised an exception that cannot be passed on:\n{text}")
    raise error


def _serve(work: Callable[[int], object], far: Connection) -> None:
    import signal
    import threading

    # The parent hears Ctrl-C too, and ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while (number := far.recv()) is not None:
        reply: tuple[object, object]
        try:
            reply = (work(number), None)
        except BaseException as error:
            reply = (None, (_pickled(error), traceback_of(error)))
        # It is killed once it has replied, so what a component has printed must be out by then.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        far.send(reply)


def _exit_with_parent() -> None:
    """A worker that outlived a killed parent would keep the result folder locked."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _pickled(error: BaseException) -> bytes:
    """An exception with its traceback and its causes; nothing if its class or its arguments cannot be pickled."""
    import pickle

    from tblib import pickling_support

    try:
        pickling_support.install(error)
        return pickle.dumps(error)
    except Exception:
        return b""
