"""formic's exceptions, and how others are put into words."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._results import Results


class InputError(ValueError):
    """Input that cannot be used. The message is the command's: the place, the cause and the remedy."""

    __module__ = "formic"


class RunError(RuntimeError):
    """Work that broke although its input was good, as when a component makes an illegal decision."""

    __module__ = "formic"

    results: Results | None = None
    """The runs that did finish, if the job came to its end."""


class CheckError(AssertionError):
    """A component breaks its contract. The message shows a small experiment on which it does."""

    __module__ = "formic"


def summary(error: BaseException) -> str:
    """One line with an exception and the place that raised it."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return f"{text} ({os.path.basename(last.tb_frame.f_code.co_filename)}:{last.tb_lineno})" if last else text


def traceback_of(error: BaseException) -> str:
    """What the interpreter would print for an exception."""
    import traceback

    return "".join(traceback.format_exception(error))


def remark(notes: list[str], warnings: list[str]) -> None:
    """Prints notes and warnings as the command does, on the standard error that a notebook shows."""
    for kind, lines in (("note", notes), ("warning", warnings)):
        for line in lines:
            print(f"{kind}:", "".join(c if c.isprintable() else repr(c)[1:-1] for c in line), file=sys.stderr)
