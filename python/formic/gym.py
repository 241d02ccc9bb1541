"""A Gymnasium environment in which an agent is the allocation strategy."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import gymnasium
import numpy
from numpy.typing import NDArray

from . import _native
from ._components import allocation
from ._errors import InputError
from ._experiment import Source, whole_number

if TYPE_CHECKING:
    from ._experiment import Experiment

__all__ = ["COLUMNS", "Env", "Mask", "Observation", "register"]

Observation = NDArray[numpy.float32]
Mask = NDArray[numpy.bool_]

COLUMNS: tuple[str, ...] = tuple(name for name, _, _ in _native.columns())
"""The columns of an observation. All but the first four are given as `ln(1 + |x|)`, with the sign of `x`."""

_ANY_REPLICATION = range(2**62)


class Env(gymnasium.Env[Observation, SupportsIndex], gymnasium.utils.EzPickle):
    """An episode is one run of an experiment, and each step assigns one task or waits.

    An observation has `rows` rows of `COLUMNS`, each a pair of a task and a resource, padded with zeros. The action
    `i` assigns the pair of row `i`, and the action `rows` waits. The environment steps on by itself while no row is
    valid, and takes the first valid row instead of an invalid action.

    Args:
        experiment: A file or a dict, as for `formic.run`.
        decide: With "task" the rows are the first waiting tasks, each where it would finish first. With "resource"
            they are the first task on its candidates.
        rows: The most rows that an observation shows.
        metric: An episode's rewards add up to minus this metric, or to the metric itself if more of it is better.
        pipeline: The one whose queue, discovery, dispatcher and scheduler to use; by default the first.
        scenario: A label or a number; by default the first.
        replications: Those that episodes replay. By default they are all the windows of a log, and otherwise any.
        seed: Replaces the experiment's seed.
    """

    def __init__(
        self,
        experiment: "Experiment",
        decide: Literal["task", "resource"] = "task",
        rows: int = 32,
        *,
        metric: str = "mean_flow_s",
        pipeline: str | None = None,
        scenario: str | int | None = None,
        replications: Sequence[int] | None = None,
        seed: int | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError("this environment draws nothing; `pairs()` says what its rows stand for")
        settings = {"metric": metric, "pipeline": pipeline, "scenario": scenario, "replications": replications}
        gymnasium.utils.EzPickle.__init__(self, experiment, decide, rows, seed=seed, **settings)
        self._thread = threading.get_ident()
        label = None if scenario is None else str(scenario)
        self._unchecked = _native.Episode(Source(experiment, seed), label, pipeline, metric, _native.Rows(decide, rows))
        windows = self._episode.windows
        known = _ANY_REPLICATION if windows is None else range(windows)
        self.replications = known if replications is None else replications
        if not len(self.replications):
            raise InputError("`replications` is empty; leave it out to replay any")
        for replication in _extremes(self.replications):
            whole_number("replications", replication, 0, known[-1])
        _, low, high = (numpy.tile(values, (rows, 1)) for values in zip(*_native.columns(), strict=True))
        self.observation_space = gymnasium.spaces.Box(low.astype(numpy.float32), high.astype(numpy.float32))
        self.action_space = gymnasium.spaces.Discrete(rows + 1)  # type: ignore[assignment]

    @property
    def _episode(self) -> _native.Episode:
        if threading.get_ident() != self._thread:
            raise RuntimeError("an environment works only on the thread that made it; make one on each thread")
        return self._unchecked

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begins the replication at the position `seed` of `replications`, counting round and round.

        Without a seed, it draws one. With the default `replications`, `seed=3` is the run `r3` of `formic.run`.
        """
        if options:
            raise InputError("`reset` takes no options; `seed` picks the replication")
        super().reset(seed=seed)
        count = len(self.replications)
        replication = int(self.replications[int(self.np_random.integers(count)) if seed is None else seed % count])
        return self._episode.reset(replication), {"replication": replication}

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Takes an action. The info says whether it was an `invalid_action`, and at the end has the run's `metrics`."""
        observation, reward, is_over, was_invalid = self._episode.step(action)
        info: dict[str, Any] = {"invalid_action": was_invalid}
        if is_over:
            info["metrics"] = self._episode.metrics()
        return observation, reward, is_over, False, info

    def action_masks(self) -> Mask:
        """True for a row whose task fits there now, and for waiting if an assigned task has yet to end."""
        return self._episode.mask()

    def pairs(self) -> list[tuple[str, str]]:
        """The ids of the task and the resource in each row."""
        return self._episode.pairs()

    def now(self) -> float | None:
        """The time of the episode that is under way."""
        return self._episode.now()


def _extremes(numbers: Sequence[int]) -> Sequence[int]:
    """Those that need checking, which in a range are only two."""
    return (numbers[0], numbers[-1]) if isinstance(numbers, range) else numbers


def register(
    name: str,
    policy: Callable[[Observation, Mask], SupportsIndex],
    decide: Literal["task", "resource"] = "task",
    rows: int = 32,
) -> None:
    """Registers `policy`, which gives an action for an observation and a mask, as an allocation strategy.

    With the `decide` and `rows` of an `Env`, it makes in a run the very decisions that it makes in an episode.
    """
    _native.Rows(decide, rows)
    if not callable(policy):
        raise InputError("a policy must be a function of an observation and a mask")

    class Policy:
        """A policy that was trained in `formic.gym.Env`."""

        def __init__(self) -> None:
            self.rows = _native.Rows(decide, rows)

        def allocate(self, round: _native.Round) -> None:
            self.rows.allocate(round, policy)

    allocation(name)(Policy)


gymnasium.register("formic/Scheduling-v0", entry_point=f"{__name__}:Env")
