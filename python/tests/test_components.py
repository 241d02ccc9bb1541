"""Registration, parameters, and what a component sees."""

import enum
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import formic
import pytest


class Greedy:
    def allocate(self, round):
        for task in round:
            round.assign(task, round.earliest_finish(task))


class Order(enum.Enum):
    UP = "up"
    DOWN = "down"


@formic.allocation("knobs")
@dataclass
class Knobs(Greedy):
    """Has one of each."""

    share: formic.Fraction = 0.5
    """How much."""
    tries: formic.Count = 2
    side: Literal["left", "right"] = "left"
    order: Order = Order.UP
    limit: float | None = None
    weights: list[float] = field(default_factory=lambda: [1.0])
    seen: set = field(init=False, default_factory=set)

    def __post_init__(self):
        if self.limit == 13:
            raise ValueError("13 is unlucky")

    def setup(self, context):
        assert isinstance(self.order, Order) and isinstance(self.tries, int) and not self.seen
        self.seen.add(1)
        self.weights.append(1.0)
        context.set_metric("knobs", self.share + self.tries + len(self.weights))


def test_parameters_reach_a_new_object_in_each_run_and_are_recorded(experiment):
    given = {"type": "knobs", "Tries": 1e3, "order": "down"}
    results = formic.run(experiment(plain="knobs", given=given, made=Knobs(share=0.25)), out="out", threads=1)
    assert list(results.runs.knobs) == [4.5] * 3 + [1002.5] * 3 + [4.25] * 3
    pipelines = json.loads(Path("out/manifest.json").read_text())["experiment"]["pipelines"]
    assert pipelines["given"]["allocation"] == {
        "type": "knobs", "share": 0.5, "tries": 1000, "side": "left", "order": "down", "limit": None, "weights": [1.0]
    }  # fmt: skip


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"share": 1.5}, "`share` must be a number from 0 up to 1, but is 1.5"),
        ({"share": "a lot"}, '`share` must be a number from 0 up to 1, but is "a lot"'),
        ({"tries": 2.5}, "`tries` must be a whole number from 1"),
        ({"tries": True}, "`tries` must be a whole number from 1"),
        ({"side": "up"}, "`side` must be `left` or `right`"),
        ({"shore": 1}, "did you mean `share`"),
        ({"seen": []}, "has no parameter `seen`"),
        ({"limit": 13}, "13 is unlucky"),
    ],
)
def test_a_bad_parameter_is_refused_before_anything_runs(experiment, parameters, message):
    with pytest.raises(formic.InputError, match=message):
        formic.run(experiment(mine={"type": "knobs", **parameters}), out="out")
    assert not Path("out").exists()


def test_the_dataclass_decorator_may_come_last(experiment):
    @dataclass
    @formic.allocation("decorated-later")
    class Later(Greedy):
        needed: int

    assert len(formic.run(experiment(mine={"type": "decorated-later", "needed": 1})).runs) == 3
    with pytest.raises(formic.InputError, match="`needed` has no default"):
        formic.run(experiment(mine="decorated-later"))


def test_an_object_stands_for_its_parameters_only_if_they_say_all(experiment):
    @formic.allocation("plain")
    class Plain(Greedy):
        def __init__(self, is_fast=True):
            self.is_fast = is_fast

    @formic.allocation("percent")
    @dataclass
    class Percent(Greedy):
        share: float = 100

        def __post_init__(self):
            self.share /= 100

    formic.run(experiment(p=Plain(), q=Knobs(share=1)))
    for instance in [Plain(is_fast=False), Percent(50)]:
        with pytest.raises(formic.InputError, match="do not follow from the fields"):
            formic.run(experiment(p=instance))


@dataclass
class Inner:
    k: int = 1


def test_inherited_nested_and_endless_parameters(experiment):
    @dataclass
    class Base(Greedy):
        a: float = 1
        limit: float = math.inf
        inner: Inner = field(default_factory=Inner)
        table: dict[int, float] = field(default_factory=dict)

        def setup(self, context):
            total = self.a + min(self.limit, 10) + self.inner.k + self.table.get(1, 0) + getattr(self, "b", 0)
            context.set_metric("total", total)

    @formic.allocation("seven")
    class Seven(Base):
        a = 7

    @dataclass
    @formic.allocation("more")
    class More(Base):
        b: int = 0

    given = {"type": "seven", "limit": 2, "inner": {"k": 3}, "table": {1: 100}}
    study = experiment(replications=1, p=Seven, q=More(b=1000), r=given)
    assert list(formic.run(study).runs.total) == [18, 1012, 112]
    with pytest.raises(formic.InputError, match="`inner` has no key `kk`"):
        formic.run(experiment(p={"type": "seven", "inner": {"kk": 3}}))


def test_what_cannot_be_a_component_is_refused_when_it_is_registered():
    @dataclass
    class WithState(Greedy):
        waiting: formic.RankedTasks = field(default_factory=formic.RankedTasks)

    @dataclass
    class OutOfRange(Greedy):
        share: formic.Fraction = 2

    for register, message in [
        (lambda: formic.allocation(Greedy), "needs a name"),
        (lambda: formic.allocation("my rule"), "must begin with a letter"),
        (lambda: formic.allocation("function")(lambda round: None), "must be a class"),
        (lambda: formic.queue("greedy")(Greedy), "has no method `push`"),
        (lambda: formic.allocation("state")(WithState), "init=False"),
        (lambda: formic.allocation("range")(OutOfRange), "the field `share`"),
        (lambda: formic.allocation("knobs")(Greedy), "registered by both"),
    ]:
        with pytest.raises(formic.InputError, match=message):
            register()


def test_tasks_resources_and_events_show_what_is_advertised():
    heard, kept = [], []

    @formic.allocation("listener")
    class Listener(Greedy):
        def setup(self, context):
            context.follow_starts()
            context.wake_at(2.5)

        def on_event(self, event, context):
            match event:
                case formic.Event.Started(task, resource):
                    kept.extend([task, resource])
                    assert [(one.task, one.start_s) for one in context.running(resource)] == [(task, context.now())]
                    heard.append((context.now(), "started", task.id))
                case formic.Event.Ended(outcome):
                    heard.append((context.now(), outcome.reason, outcome.start_s))
                case formic.Event.Up(resource) | formic.Event.Down(resource):
                    heard.append((context.now(), resource.id, context.is_up(resource)))
                case formic.Event.Wake():
                    heard.append((context.now(), "woken"))

    Path("tasks.csv").write_text("id,submit_s,work_mi,estimate_mi,user,class,deadline_s\njob,1,4000,999,ann,gpu,7\n")
    resource = {"id": "box", "class": "gpu", "mips": 2000, "actual_speed": 0.5, "outages": [[2, 3]]}
    workload = {"type": "csv", "path": "tasks.csv"}
    formic.run({"resources": resource, "workload": workload, "pipelines": {"p": {"allocation": Listener}}})
    assert heard == [
        (1, "started", "job"),
        (2, "box", False),
        (2, formic.Reason.ResourceDown, 1),
        (2.5, "woken"),
        (3, "box", True),
        (3, "started", "job"),
        (7, formic.Reason.Completed, 3),
    ]
    task, resource, again, _ = kept
    assert (task.estimate_mi, task.user, task.class_, task.due_s(), resource.mips) == (999, "ann", "gpu", 8, 2000)
    assert task == again and len({task, again}) == 1 and task != resource
    assert not {"work_mi", "actual_speed", "outages"} & {*dir(task), *dir(resource)}
    assert "4000" not in repr(task) and "estimate_mi=999" in repr(task)


def test_each_array_has_the_value_of_the_single_call_for_each_candidate(experiment):
    @formic.allocation("arrays")
    class Arrays:
        def allocate(self, round):
            for task in round:
                singles = {
                    round.finish_times: round.finish_time,
                    round.start_times: round.start_time,
                    round.run_times: round.run_time,
                    round.transfer_times: round.transfer_time,
                    round.fits: round.fits_now,
                    round.prices: lambda _, resource: resource.price,
                    round.loads_mi: lambda _, resource: round.load(resource).work_mi,
                    round.free_cores: lambda _, resource: round.free(resource).cores,
                }
                for whole, single in singles.items():
                    whole(task).fill(0)
                    assert list(whole(task)) == [single(task, resource) for resource in round.candidates(task)]
                best = round.candidates(task).highest(lambda resource: resource.mips)
                assert round.evaluate([(task, best)])[0].finish_s == round.plan(best).append(round, task).finish_s
                round.assign(task, best)

    study = experiment(mine={"allocation": Arrays, "scheduler": {"backlog": 1}})
    study["resources"] |= {"price": {"uniform": [1, 9]}, "bandwidth_mbps": {"uniform": [10, 90]}}
    study["workload"]["input_mb"] = 1
    assert list(formic.run(study).runs.completed) == [60] * 3


def test_reservations_on_a_profile_give_a_schedule_worked_by_hand():
    @formic.allocation("reserving")
    class Reserving:
        def allocate(self, round):
            (resource,) = round.resources()
            profile = round.profile(resource)
            for task in round:
                slot = profile.earliest_slot(round.demand(task, resource), round.now(), round.run_time(task, resource))
                profile.reserve(slot)
                if slot.from_s <= round.now() and round.holds_placement(resource, slot.placement):
                    round.assign_on(task, resource, slot.placement)

    # The second task needs all cores at 10 s, so the third must wait for it, while the fourth fits before.
    Path("tasks.csv").write_text("cores,work_mi\n3,10000\n4,5000\n1,11000\n1,10000\n")
    workload = {"type": "csv", "path": "tasks.csv"}
    study = {"resources": {"cores": 4}, "workload": workload, "pipelines": {"p": {"allocation": Reserving}}}
    assert list(formic.run(study, tasks=True).tasks("s0-p-r0").start_s) == [0, 10, 15, 0]


def test_a_dispatchers_plan_is_what_strategies_are_told():
    @formic.dispatcher("pessimist")
    class Pessimist:
        """Expects the first resource to be busy for a long time."""

        def setup(self, context):
            self.endings = formic.Timeline()

        def plan(self, resource, view):
            plan = formic.Plan.idle(view, resource, view.now())
            plan.hold(resource.room(), view.now(), view.now() + (100 if resource.index == 0 else 0))
            return plan

        def dispatch(self, task, resource, site):
            self.endings.push(formic.Outcome.success(task, resource, site.now(), site.true_run_time(task, resource)))

        def next_outcome(self, until_s, site):
            return self.endings.pop_until(until_s)

        def cancel(self, resource, site):
            return self.endings.cancel(resource, site.now())

    study = {
        "resources": [{"mips": 4000}, {"mips": 1000}],
        "workload": {"type": "synthetic", "count": 1, "work_mi": 4000},
        "pipelines": {"told": {"allocation": "mct", "dispatcher": Pessimist}, "true": {"allocation": "mct"}},
    }
    assert list(formic.run(study).runs.makespan_s) == [4, 1]
    study["workload"]["gpus"] = study["resources"][0]["gpus"] = 1
    with pytest.raises(formic.RunError, match="`pessimist` does not model tasks with `gpus`"):
        formic.run(study)


def test_metrics_curves_and_notes_reach_the_results(experiment):
    @formic.allocation("showing")
    class Showing:
        def allocate(self, round):
            for task in round:
                round.set_metric("last_task", task.index)
                round.record("Number", task.index)
                round.note(task, f"seen at {round.now():.0f}")
                round.assign(task, round.earliest_finish(task))

    results = formic.run(experiment(mine=Showing))
    assert list(results.runs.last_task) == [59] * 3
    assert list(results.curves().query("curve == 'Number'").value) == list(range(60))
    assert "seen at" in formic.trace(experiment(mine=Showing), task=3)
    assert "seen at" in formic.trace(Showing, notes=True) and "seen at" not in formic.trace(Showing)


def test_tuning_finds_the_best_value_on_any_number_of_processes(experiment, files):
    @formic.allocation("tunable")
    @dataclass
    class Tunable:
        carelessness: formic.Fraction = 1.0

        def allocate(self, round):
            for task in round:
                is_careless = round.rng().chance(self.carelessness)
                round.assign(task, round.candidates(task)[0] if is_careless else round.earliest_finish(task))

    path = "pipelines.mine.allocation.carelessness"
    study = experiment(mine="tunable")
    study["tune"] = {"metric": "mean_flow_s", "budget": 30, "parameters": {path: {"choice": [0, 0.7, 1]}}}
    alone, spread = (formic.tune(study, out=str(threads), threads=threads) for threads in (1, 3))
    assert alone.winners == spread.winners == {"mine": {path: 0}}
    assert files("1") == files("3") and len(alone.trials) > 10
