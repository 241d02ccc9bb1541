"""Results as data frames."""

from __future__ import annotations

import os

from . import _native
from ._errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, Literal

    import pandas

    from ._experiment import Location


class Folder:
    """Where a job writes. Without `out`, that is a temporary folder that lasts as long as this."""

    def __init__(self, out: Location | None) -> None:
        if out is None:
            import tempfile

            self._temporary = tempfile.TemporaryDirectory(prefix="formic-")
            out = os.path.join(self._temporary.name, "results")
        self.given, self.path = os.fspath(out), os.path.abspath(out)

    def __getstate__(self) -> dict[str, str]:
        """A copy does not keep a temporary folder alive."""
        return {"given": self.given, "path": self.path}


class Results:
    """The outcome of an experiment. Each table is a pandas frame with the columns of the CSV file of its name.

    A table that the experiment does not have is an empty frame. `print(results)` shows what the command prints.
    """

    __module__ = "formic"

    winners: dict[str, dict[str, Any]]
    """From `formic.tune`: for each tuned pipeline, the best value of each parameter."""

    def __init__(self, native: _native.Results, folder: Folder | None, is_shard: bool = False) -> None:
        self._native, self._folder, self._is_shard = native, folder, is_shard
        self._frames: dict[str, pandas.DataFrame] = {}
        self.winners = {}

    @property
    def runs(self) -> pandas.DataFrame:
        """Every metric of every run."""
        return self._table("runs.csv")

    @property
    def summary(self) -> pandas.DataFrame:
        """The mean and its interval, for each scenario, pipeline and metric."""
        return self._table("summary.csv")

    @property
    def comparisons(self) -> pandas.DataFrame:
        """The paired test of each two pipelines, for each scenario and metric."""
        return self._table("comparisons.csv")

    @property
    def ranks(self) -> pandas.DataFrame:
        """Each pipeline's mean rank across instances."""
        return self._table("ranks.csv")

    @property
    def rank_tests(self) -> pandas.DataFrame:
        """The test of each two pipelines across instances."""
        return self._table("rank_tests.csv")

    @property
    def groups(self) -> pandas.DataFrame:
        """The waits of each group of tasks in each run, with a `breakdown`."""
        return self._table("groups.csv")

    @property
    def recorded(self) -> pandas.DataFrame:
        """The waits that a log records for the same jobs."""
        return self._table("recorded.csv")

    @property
    def timings(self) -> pandas.DataFrame:
        """The wall time of each run and, with `time_components=True`, of each component."""
        return self._file("timings.csv", "time_components=True")

    @property
    def trials(self) -> pandas.DataFrame:
        """The runs that `formic.tune` made in its search."""
        return self._file("trials.csv", "formic.tune")

    def tasks(self, run: str) -> pandas.DataFrame:
        """The schedule of one run, such as "s0-mct-r0". It needs `tasks=True`."""
        return self._file(f"tasks/{self._known(run)}.csv", "tasks=True")

    def jobs(self, run: str) -> pandas.DataFrame:
        """The same in Batsim's layout. It needs `batsim=True`."""
        return self._file(f"jobs/{self._known(run)}.csv", "batsim=True")

    def curves(self, run: str | None = None) -> pandas.DataFrame:
        """The series that components recorded in the runs that the report draws or, with `curves=True`, in any."""
        return self._table("curves.csv") if run is None else self._file(f"curves/{self._known(run)}.csv", "curves=True")

    @property
    def name(self) -> str:
        """The experiment's name."""
        return self._native.name

    @property
    def path(self) -> Path | None:
        """The result folder, if there is one. One that formic chose is removed along with these results."""
        from pathlib import Path

        return Path(self._folder.path) if self._folder else None

    @property
    def fingerprint(self) -> str | None:
        """The hash of the experiment, its inputs and the code that ran, if there is a folder."""
        return self._native.fingerprint or None

    @property
    def notes(self) -> list[str]:
        """What the readers of the input files cut or left out."""
        return self._native.notes

    @property
    def warnings(self) -> list[str]:
        """What qualifies the figures, such as lost tasks."""
        return self._whole().warnings()

    @property
    def broken(self) -> dict[str, str]:
        """The message of each run that broke, by the run's name."""
        return self._native.broken()

    def format(self, format: Literal["table", "csv", "json", "markdown", "latex"]) -> str:
        """The summary as the command prints it with this `--format`."""
        return self._whole().summary(format)

    def report(self) -> str:
        """The text of `report.html`, with all its figures."""
        return self._whole().page() or ""

    def __repr__(self) -> str:
        return f"<a shard of {self.name}, in {self.path}>" if self._is_shard else self.format("table").rstrip()

    def _repr_html_(self) -> str | None:
        return None if self._is_shard else self._native.html_summary()

    def _whole(self) -> _native.Results:
        if self._is_shard:
            raise InputError("a shard has only some of the runs, and so no statistics; join all with `formic.merge`")
        return self._native

    def _known(self, run: str) -> str:
        names = self._native.run_names()
        if run not in names:
            raise InputError(f"there is no run `{run}`; `results.runs.run` has their names, such as {names[:3]}")
        return run

    def _table(self, file: str) -> pandas.DataFrame:
        from ._tables import read

        if file not in self._frames:
            native = self._native if file == "runs.csv" else self._whole()
            self._frames[file] = read(file, native.table(file), native.text_paths())
        return self._frames[file]

    def _file(self, file: str, remedy: str) -> pandas.DataFrame:
        import json

        from ._tables import read

        if not self.path or not (self.path / file).is_file():
            raise InputError(f"these results have no {file}; make them with `{remedy}`")
        table = (self.path / file).read_bytes()
        if json.loads((self.path / "manifest.json").read_bytes())["fingerprint"] != self.fingerprint:
            raise InputError(f"{self.path} has been given other results since; read those with `formic.load`")
        return read(file, table, [])
