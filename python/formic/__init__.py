"""Write, compare and trust task-scheduling strategies for compute grids.

import formic

@formic.allocation("my-mct")
class MyMct:
    def allocate(self, round):
        for task in round:
            round.assign(task, round.earliest_finish(task))

results = formic.run("experiment.yaml")
"""

import sys
from collections.abc import Sequence

from . import _native
from ._components import allocation, discovery, dispatcher, queue
from ._errors import CheckError, InputError, RunError
from ._native import (
    Answer,
    Arrival,
    Backlog,
    Booking,
    Candidates,
    Context,
    Demand,
    Edge,
    Energy,
    Event,
    Feature,
    Forecast,
    Found,
    Load,
    Network,
    Outcome,
    Placement,
    PlacementRule,
    Plan,
    Profile,
    Reason,
    Resource,
    Rng,
    Room,
    Round,
    Running,
    Schedule,
    Site,
    Slot,
    Task,
    Timeline,
    Traffic,
    Transfer,
    View,
)
from ._ranked import RankedTasks
from ._results import Results
from ._running import load, merge, run, tune
from ._testing import check, trace

# Importing `typing` would double the time that the command takes to start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import gym as gym
    from ._parameters import Count, Fraction, NonNegative, Positive
else:

    def __getattr__(name: str) -> object:
        """Imports what is slow to import only when it is first used."""
        from importlib import import_module

        if name == "gym":
            return import_module(".gym", __name__)
        if name in __all__:
            return getattr(import_module("._parameters", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__: str = _native.VERSION
__all__ = [
    "Answer", "Arrival", "Backlog", "Booking", "Candidates", "CheckError", "Context", "Count", "Demand", "Edge",
    "Energy", "Event", "Feature", "Forecast", "Found", "Fraction", "InputError", "Load", "Network", "NonNegative",
    "Outcome", "Placement", "PlacementRule", "Plan", "Positive", "Profile", "RankedTasks", "Reason", "Resource",
    "Results", "Rng", "Room", "Round", "RunError", "Running", "Schedule", "Site", "Slot", "Task", "Timeline",
    "Traffic", "Transfer", "View", "allocation", "check", "discovery", "dispatcher", "load", "merge", "queue", "run",
    "trace", "tune",
]  # fmt: skip

Sequence.register(Candidates)
_native.install(_native.__file__, sys.executable or "python3")
