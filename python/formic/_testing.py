"""The conformance check, and traces."""

from __future__ import annotations

import os
import sys

from . import _native
from ._components import REGISTERED, registered_as
from ._errors import InputError
from ._experiment import MAX_NUMBER, Source, whole_number
from ._workers import apart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def check(
    subject: Any,
    *,
    cases: int = 200,
    seed: int = 1,
    huge_rounds: bool = True,
    allow_failed_tasks: bool = False,
    exact_forecasts: bool = False,
    patience_s: float = 30.0,
) -> None:
    """Holds a component to its contract on generated grids, and raises a `CheckError` if it breaks it.

    `subject` is a name, a registered class or an object of it, or a dict such as `{"type": "my-rule", "slack": 2}` or
    `{"queue": "my-order", "allocation": "my-rule"}`.

    Args:
        cases: How many small cases to generate. As many again have nodes or are workflows.
        seed: Which cases to generate.
        huge_rounds: False leaves out the four large cases, for a component that is slow by design.
        allow_failed_tasks: For a component that gives up on tasks by design.
        exact_forecasts: Also demands that a dispatcher's forecasts come true where estimates are.
        patience_s: How long one case may take before it counts as an endless loop.
    """
    __tracebackhide__ = True
    import gc
    import tempfile
    from types import SimpleNamespace

    text = _subject(subject)
    settings = SimpleNamespace(
        cases=whole_number("cases", cases, 1, 10**9),
        seed=whole_number("seed", seed, 0, MAX_NUMBER),
        huge_rounds=huge_rounds,
        allow_failed_tasks=allow_failed_tasks,
        exact_forecasts=exact_forecasts,
        patience_s=patience_s,
        replays=os.path.join(tempfile.gettempdir(), f"formic-replay-{os.urandom(4).hex()}"),
        command=_command(text),
    )
    caller = os.getpid()

    def work() -> None:
        if os.getpid() != caller:
            # The check has two threads, and a `Network` must be freed by the one that made it.
            gc.disable()
        _native.check(text, settings)

    # In a process of its own, which takes an endless loop with it, and which Ctrl-C can end.
    apart(work)


def trace(
    subject: Any,
    *,
    pipeline: str | None = None,
    scenario: str | int | None = None,
    replication: int = 0,
    seed: int | None = None,
    task: str | int | None = None,
    candidates: int | None = None,
    notes: bool | None = None,
) -> str:
    """The rounds, decisions and outcomes of one run, as text.

    For a component, given as to `check`, the run is on a small grid that tells those of its kind apart, and the text
    suits a snapshot. For an experiment it is that of `formic trace`, with the same options. Components' notes are in
    the text of an experiment and not in that of a component, unless `notes` says otherwise.
    """
    if not _is_experiment(subject):
        if (pipeline, scenario, replication, seed, task, candidates) != (None, None, 0, None, None, None):
            raise InputError("a component's own trace takes only `notes`; for the other options, trace an experiment")
        return _native.trace_sample(_subject(subject), bool(notes))
    return _native.trace_run(
        Source(subject, seed),
        pipeline,
        None if scenario is None else str(scenario),
        whole_number("replication", replication, 0, MAX_NUMBER),
        None if task is None else str(task),
        None if candidates is None else whole_number("candidates", candidates, 0, 10**9),
        notes is None or notes,
    )


def _is_experiment(subject: Any) -> bool:
    if isinstance(subject, str):
        # No component's name has these, and the YAML of a subject has a colon.
        return ": " not in subject and any(mark in subject for mark in (".", "/", os.sep))
    return isinstance(subject, os.PathLike) or (hasattr(subject, "keys") and bool({"workload", "sweep"} & set(subject)))


def _subject(subject: Any) -> str:
    """YAML for the kit."""
    if _is_experiment(subject):
        raise InputError("`formic.check` tests a component; the command `formic check FILE` validates an experiment")
    if isinstance(subject, str):
        return subject
    component = registered_as(subject)
    return Source({}).dump({component.kind: subject} if component else subject)


def _command(subject: str) -> str:
    """How to start the command with the components that `subject` names."""
    import re
    import shlex

    words = re.findall(r"[\w-]+", subject)
    modules = (sys.modules.get(one.cls.__module__) for one in REGISTERED.values() if one.name in words)
    files = sorted({getattr(module, "__file__", None) or "FILE.py" for module in modules})
    return shlex.join(["formic", *(word for file in files for word in ("--plugin", file))])
