#!/usr/bin/env python3
"""Prints the figures that docs/makespan-search.md sums up, for each matrix. Every schedule is audited.

Usage: FORMIC_DATA=FOLDER scripts/makespan-table.py PATH_TO_FORMIC

The folder holds the matrices and `etc-reference.csv`, which lists them with their best published makespans.
It takes about five minutes of one core.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

BASELINES: list[str] = ["olb", "met", "mct", "max-min", "sufferage", "min-min"]
ALLOCATIONS: dict[str, object] = {f"`{name}`": name for name in BASELINES} | {
    f"`effort: {effort}`": {"type": "makespan-search", "effort": effort} for effort in (0.1, 1, 10)
}
SETS: dict[str, str] = {"braun": "Braun", "hcsp": "Larger"}


@dataclass
class Result:
    makespan_s: float
    bound_s: float
    cpu_s: float


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


def run(formic: str, matrix: Path, machines: int, allocation: object) -> Result:
    experiment = {
        "name": "table",
        "lower_bound": "lp",
        "workload": {"type": "etc", "path": str(matrix), "machines": machines},
        "pipelines": {"only": {"allocation": allocation}},
    }
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "experiment.yaml"), Path(folder, "out")
        file.write_text(json.dumps(experiment), encoding="utf-8")
        before_s = children_cpu_s()
        done = subprocess.run([formic, "run", file, "--audit", "--out", out], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        [row] = read_rows(out / "runs.csv")
    return Result(float(row["makespan_s"]), float(row["lower_bound_s"]), children_cpu_s() - before_s)


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_set(formic: str, data: Path, folder: str) -> None:
    gaps: list[list[float]] = []
    times: list[list[float]] = []
    for row in read_rows(data / "etc-reference.csv"):
        path = Path(row["file"])
        if path.parts[0] != folder:
            continue
        results = [run(formic, data / path, int(row["machines"]), each) for each in ALLOCATIONS.values()]
        published_s = float(row["best_published"])
        makespans = [result.makespan_s for result in results] + [published_s]
        gaps.append([100 * (makespan_s / results[0].bound_s - 1) for makespan_s in makespans])
        times.append([result.cpu_s for result in results])
        # Published makespans have one decimal, so a record must be lower whichever way they were cut.
        marks = ["**" if makespan_s < published_s - 0.1 else "" for makespan_s in makespans]
        print_row([f"`{path.name}`", *(f"{mark}{show(gap)}{mark}" for mark, gap in zip(marks, gaps[-1]))])
    print_row([f"*{SETS[folder]}, mean*", *(show(fmean(column)) for column in zip(*gaps))])
    print_row([f"*{SETS[folder]}, CPU seconds*", *(f"{fmean(column):.2f}" for column in zip(*times)), ""])


def show(gap: float) -> str:
    return f"{gap:.3f}" if gap < 5 else f"{gap:.0f}"


def main() -> None:
    if len(sys.argv) != 2 or "FORMIC_DATA" not in os.environ:
        sys.exit(__doc__)
    print_row(["Matrix", *ALLOCATIONS, "Published"])
    print_row(["---", *["---:"] * (len(ALLOCATIONS) + 1)])
    for folder in SETS:
        print_set(sys.argv[1], Path(os.environ["FORMIC_DATA"]).resolve(), folder)


if __name__ == "__main__":
    main()
