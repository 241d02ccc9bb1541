"""The verbs that make results."""

from __future__ import annotations

import os

from . import _native
from ._errors import InputError, RunError
from ._experiment import Source, whole_number
from ._results import Folder, Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._experiment import Experiment, Location


class Options:
    """The options of a job, as the native module reads them."""

    def __init__(
        self, threads: int | None, shard: str | None, audit: bool, timed: bool, force: bool, **exports: bool
    ) -> None:
        if not isinstance(shard, str | None):
            raise InputError(f'`shard` must be text such as "0/4", but is {shard!r}')
        self.threads = None if threads is None else whole_number("threads", threads, 1, _native.MAX_THREADS)
        self.shard, self.audit, self.time_components, self.force = shard, bool(audit), bool(timed), bool(force)
        self.exports = [option for option, is_wanted in exports.items() if is_wanted]


def run(
    experiment: Experiment,
    *,
    out: Location | None = None,
    seed: int | None = None,
    threads: int | None = None,
    tasks: bool = False,
    curves: bool = False,
    batsim: bool = False,
    perfetto: bool = False,
    time_components: bool = False,
    audit: bool = False,
    force: bool = False,
    shard: str | None = None,
) -> Results:
    """Makes every run of an experiment file, or of a dict with the same keys.

    The options are those of `formic run`. With `out`, the results go into that folder, or are resumed there; without
    it, nothing is left on disk. An exception in a component ends the job, and is raised here. Runs that break in any
    other way raise a `RunError` once the others have finished.
    """
    if shard is not None and out is None:
        raise InputError("a shard is of use only in a folder; add `out`")
    options = Options(
        threads, shard, audit, time_components, force, tasks=tasks, curves=curves, batsim=batsim, perfetto=perfetto
    )
    folder = Folder(out) if out is not None or options.exports or time_components else None
    source = Source(experiment, seed, keeps_frames=out is not None)
    native = _native.run(source, folder.given if folder else None, options)
    return _unless_broken(Results(native, folder, is_shard=shard is not None))


def tune(
    experiment: Experiment,
    *,
    out: Location | None = None,
    seed: int | None = None,
    threads: int | None = None,
    tasks: bool = False,
    curves: bool = False,
    batsim: bool = False,
    perfetto: bool = False,
    time_components: bool = False,
    audit: bool = False,
    force: bool = False,
) -> Results:
    """Searches for the best parameters, and runs the winners on what the search never saw, as `formic tune` does.

    The results also have the `winners` and the `trials`.
    """
    import json

    options = Options(
        threads, None, audit, time_components, force, tasks=tasks, curves=curves, batsim=batsim, perfetto=perfetto
    )
    folder = Folder(out)
    native, winners = _native.tune(Source(experiment, seed, keeps_frames=out is not None), folder.given, options)
    results = Results(native, folder)
    results.winners = {name: {path: json.loads(value) for path, value in values} for name, values in winners}
    return _unless_broken(results)


def load(folder: Location) -> Results:
    """Reads a result folder. It needs neither the inputs nor the components that made it."""
    return Results(_native.load(folder), Folder(folder))


def merge(shards: Iterable[Location], *, out: Location, force: bool = False) -> Results:
    """Joins the folders of an experiment's shards into `out`, as `formic merge` does."""
    folders = [shards] if isinstance(shards, str | os.PathLike) else list(shards)
    if not folders:
        raise InputError("there are no shards to merge; give the folder of each")
    return _unless_broken(Results(_native.merge(folders, out, force), Folder(out)))


def _unless_broken(results: Results) -> Results:
    if message := results._native.failure():
        error = RunError(message)
        error.results = results
        raise error
    return results
