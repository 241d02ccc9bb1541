"""Components in Python give the bytes of their twins in Rust."""

import itertools
import subprocess
import sys
from pathlib import Path

import formic
import pytest


@formic.allocation("twin-mct")
class Mct:
    def allocate(self, round):
        for task in round:
            round.assign(task, round.earliest_finish(task))


@formic.allocation("twin-mct-by-array")
class MctByArray:
    def allocate(self, round):
        for task in round:
            round.assign(task, round.candidates(task)[round.finish_times(task).argmin()])


@formic.allocation("twin-random")
class Random:
    def setup(self, context):
        self.rng = context.rng()

    def allocate(self, round):
        for task in round:
            round.assign(task, self.rng.pick(round.candidates(task)))


@formic.allocation("twin-first-fit")
class FirstFit:
    def allocate(self, round):
        for task in round:
            if (fits := round.fits(task)).any():
                resource = round.candidates(task)[fits.argmax()]
                round.assign_on(task, resource, round.placement_now(task, resource))
        round.rest()


@formic.allocation("twin-min-min")
class MinMin:
    def allocate(self, round):
        for task, resource in round.propose("min-min", round.all_tasks()):
            round.assign(task, resource)


@formic.allocation("twin-heft")
class Heft:
    def plans_ahead(self):
        return True

    def allocate(self, round):
        schedule = formic.Schedule(round)
        ranks = schedule.upward_ranks(schedule.mean_run_time, schedule.mean_edge_time)
        for task in schedule.by_rank(lambda task: ranks[task]):
            schedule.book(schedule.lowest_finish(task, lambda resource: 0))
        schedule.copy().commit(round)


@formic.queue("twin-fifo")
class Fifo:
    has_fixed_order = True

    def __init__(self):
        self.waiting, self.tickets, self.numbers = formic.RankedTasks(), {}, itertools.count()

    def push(self, task, context):
        self.tickets[task] = next(self.numbers)
        self.put_back(task, context)

    def put_back(self, task, context):
        self.waiting.push(task, self.tickets[task])

    def pop(self, context):
        return self.waiting.pop()


@formic.discovery("twin-central")
class Central:
    """A request and a reply for each lookup, all of which touch the one index."""

    lookups = 0

    def lookup(self, task, context):
        self.lookups += 1
        return formic.Answer(formic.Found.Everything, hops=1, messages=2)

    def traffic(self, context):
        return formic.Traffic(busiest_node_lookups=self.lookups)


@formic.dispatcher("twin-space-shared")
class SpaceShared:
    """For tasks of one core that all have input."""

    features = {formic.Feature.Input, formic.Feature.IndependentForecasts}

    def setup(self, context):
        self.network, self.endings = formic.Network.in_turn(context), formic.Timeline()
        self.cores_free_s = {resource: [0.0] * resource.cores for resource in context.resources()}

    def dispatch(self, task, resource, site):
        transfer, free_s = self.network.send(task, resource, task.index, site), self.cores_free_s[resource]
        site.report_transfer(task, transfer)
        core = free_s.index(min(free_s))
        start_s = max(transfer.arrived_s, free_s[core])
        free_s[core] = start_s + site.true_run_time(task, resource)
        self.endings.push(formic.Outcome.success(task, resource, start_s, free_s[core]))

    def forecast(self, task, resource, view):
        start_s = max(self.network.ready_time(task, resource, view), min(self.cores_free_s[resource]))
        return formic.Forecast(start_s, start_s + view.run_time(task, resource))

    def next_outcome(self, until_s, site):
        return self.endings.pop_until(until_s)

    def cancel(self, resource, site):
        return self.endings.cancel(resource, site.now())


GRID = {"count": 6, "cores": {"choice": [2, 4]}, "mips": {"uniform": [500, 2000]}, "bandwidth_mbps": 100}
TASKS = {
    "type": "synthetic",
    "count": 300,
    "interarrival_s": {"exponential": 0.3},
    "work_mi": {"uniform": [2000, 10000]},
    "input_mb": {"uniform": [1, 10]},
}
CALM = {"resources": GRID, "workload": TASKS}
ROUGH = {
    "resources": {**GRID, "mtbf_s": 60, "mttr_s": 5, "task_failure_probability": 0.05, "class": {"cycle": 2}},
    "workload": {
        **TASKS,
        "cores": {"choice": [1, 2]},
        "class": {"uniform": 2},
        "estimate_factor": {"uniform": [0.5, 2]},
    },
}
HELD = {**ROUGH, "scheduler": {"backlog": 2, "interval_s": 0.5}}
NODES = {
    "resources": {"count": 2, "nodes": 4, "cores": 4, "memory_mb": 8000, "gpus": 1},
    "workload": {
        **TASKS,
        "cores": {"choice": [1, 4]},
        "memory_mb": {"choice": [1000, 6000]},
        "gpus": {"choice": [0, 1]},
    },
}
GRAPH = {
    "resources": {**GRID, "mtbf_s": 200, "mttr_s": 5},
    "workload": {
        "type": "layered",
        "count": 40,
        "work_mi": {"uniform": [2000, 40000]},
        "ccr": 1,
        "copies": 3,
        "interarrival_s": 20,
    },
}

TWINS = [
    *(("allocation", "mct", Mct, setting) for setting in (CALM, ROUGH, HELD, NODES, GRAPH)),
    *(("allocation", "mct", MctByArray, setting) for setting in (CALM, HELD)),
    ("allocation", "random", Random, ROUGH),
    ("allocation", "first-fit", FirstFit, NODES),
    ("allocation", "min-min", MinMin, {**CALM, "workload": {**TASKS, "interarrival_s": 0}}),
    ("allocation", "heft", Heft, GRAPH),
    ("queue", "fifo", Fifo, HELD),
    ("discovery", "central", Central, CALM),
    ("dispatcher", "space-shared", SpaceShared, CALM),
]


@pytest.mark.parametrize(("kind", "rust", "python", "setting"), TWINS)
def test_a_twin_writes_the_same_tables(kind, rust, python, setting):
    for out, component in [("rust", rust), ("python", python)]:
        pipeline = {"allocation": "mct", kind: component}
        formic.run({**setting, "replications": 3, "pipelines": {"p": pipeline}}, out=out, tasks=True, audit=True)
    for name in ["runs.csv", "summary.csv", *(f"tasks/s0-p-r{replication}.csv" for replication in range(3))]:
        assert Path("python", name).read_bytes() == Path("rust", name).read_bytes(), name


@pytest.mark.parametrize("kind", ["queue", "discovery", "allocation", "dispatcher"])
def test_a_scaffold_passes_its_tests_and_runs(kind, command):
    """Its snapshot is the one that the scaffold in Rust is held to."""
    command("new", kind, "own-rule", "--python")
    assert sorted(path.name for path in Path("own-rule").iterdir()) == [
        "decisions.txt",
        "experiment.yaml",
        "own_rule.py",
        "test_own_rule.py",
    ]
    tests = subprocess.run([sys.executable, "-m", "pytest"], cwd="own-rule", capture_output=True, text=True)
    assert "2 passed" in tests.stdout, tests.stdout
    assert "own-rule" in command("--plugin", "own_rule.py", "run", "experiment.yaml", cwd="own-rule").stdout


def test_the_same_bytes_come_from_any_number_of_processes(experiment, files):
    study = experiment(
        replications=5, python="twin-random", rust="random", seeded={"type": "genetic", "start": "twin-mct"}
    )
    for threads in (1, 2, 7):
        formic.run(study, out=str(threads), threads=threads, tasks=True)
    assert files("1") == files("2") == files("7")
    assert len(files("1")) > 20
