"""An exception on its way from a forked worker to its parent, with its traceback and its causes."""

import io
import pickle
from contextlib import suppress
from typing import Any

from tblib import pickling_support

from ._errors import RunError, traceback_of

# Pickling takes several levels of recursion for each frame.
MAX_FRAMES = 60

Packed = tuple[bytes, bytes, str]


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: object) -> tuple[str, Any] | None:
        if isinstance(value, type) and issubclass(value, BaseException) and "<locals>" in value.__qualname__:
            # The parent has it at the same address, unless it was defined after the fork.
            return "class", (id(value), value.__qualname__)
        if type(value).__module__ == "formic" and not isinstance(value, BaseException):
            return "text", repr(value)
        return None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, key: tuple[str, Any]) -> Any:
        if key[0] == "text":
            return key[1]
        classes: list[type] = [BaseException]
        for cls in classes:
            classes.extend(type.__subclasses__(cls))
        return next(cls for cls in classes if (id(cls), cls.__qualname__) == key[1])


def pack(error: BaseException) -> Packed:
    """An exception with its traceback, the same without, and its text. Tasks and the like become text."""
    text, frames, plain = traceback_of(error), [error.__traceback__], _pickled(error)
    while frames[-1] and frames[-1].tb_next:
        frames.append(frames[-1].tb_next)
    with suppress(Exception):
        pickling_support.install(error.with_traceback(frames[-MAX_FRAMES:][0]))
    return _pickled(error), plain, text


def _pickled(error: BaseException) -> bytes:
    pickled = io.BytesIO()
    try:
        _Pickler(pickled).dump(error)
    except Exception:
        return b""
    return pickled.getvalue()


def unpack(packed: Packed) -> BaseException:
    """The exception, or else a `RunError` that quotes it."""
    whole, plain, text = packed
    for pickled in (whole, plain):
        with suppress(Exception):
            error: BaseException = _Unpickler(io.BytesIO(pickled)).load()
            # One with slots loses them along with its traceback, and cannot be printed.
            str(error)
            if error.__traceback__ is None:
                error.__cause__ = RunError(f"in a worker process:\n{text}")
            return error
    return RunError(f"a worker process raised an exception that cannot be passed on:\n{text}")
