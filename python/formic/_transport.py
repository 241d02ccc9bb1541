"""An exception on its way from a forked worker to its parent, with its traceback and its causes."""

import io
import pickle
from typing import Any

from tblib import pickling_support

from ._errors import RunError, traceback_of

# Pickling takes several levels of recursion for each frame.
MAX_FRAMES = 60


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


def pack(error: BaseException) -> tuple[bytes, str]:
    """The exception, and its traceback as text in case it cannot be unpacked. Tasks and the like become text."""
    text, frames, pickled = traceback_of(error), [error.__traceback__], io.BytesIO()
    while frames[-1] and frames[-1].tb_next:
        frames.append(frames[-1].tb_next)
    error.__traceback__ = frames[-MAX_FRAMES:][0]
    try:
        pickling_support.install(error)
        _Pickler(pickled).dump(error)
    except Exception:
        return b"", text
    return pickled.getvalue(), text


def unpack(packed: tuple[bytes, str]) -> BaseException:
    """The exception, or else a `RunError` that quotes it."""
    try:
        error: BaseException = _Unpickler(io.BytesIO(packed[0])).load()
    except Exception:
        return RunError(f"a worker process raised an exception that cannot be passed on:\n{packed[1]}")
    return error
