"""Exceptions, misuse and interrupts."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import formic
import pytest


def raising_in(allocate):
    return formic.allocation("faulty")(type("Faulty", (), {"allocate": allocate, "__qualname__": "<locals>.Faulty"}))


@pytest.mark.parametrize("threads", [1, 2])
def test_an_exception_reaches_the_caller_with_its_traceback(experiment, threads):
    def divide(self, round):
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        formic.run(experiment(mine=raising_in(divide)), threads=threads)
    assert traceback.extract_tb(raised.value.__traceback__)[-1].line == "return 1 / 0"
    if sys.version_info >= (3, 11):
        assert "in the run s0-mine-r" in raised.value.__notes__[0]


@pytest.mark.parametrize("threads", [1, 2])
def test_awkward_exceptions_keep_their_types(experiment, threads):
    class Local(Exception):
        pass

    def refuse(self, round):
        raise Local("no such luck")

    def recurse(self, round):
        recurse(self, round)

    for allocate, error in [
        (refuse, Local),
        (recurse, RecursionError),
        (lambda self, round: {}[round.next_task()], KeyError),
        (lambda self, round: next(iter([])), StopIteration),
        (lambda self, round: round.finish_times(round.next_task()).argmin(axis=1), IndexError),
    ]:
        with pytest.raises(error) as raised:
            formic.run(experiment(mine=raising_in(allocate)), threads=threads)
    assert "axis 1 is out of bounds" in str(raised.value)


def test_an_exception_that_cannot_be_pickled_and_a_dead_worker_are_reported(experiment):
    def refuse(self, round):
        raise ValueError("no such luck", threading.Lock())

    with pytest.raises(formic.RunError, match="(?s)in refuse.*no such luck"):
        formic.run(experiment(mine=raising_in(refuse)), threads=2)
    with pytest.raises(formic.RunError, match="exited with status 9"):
        formic.run(experiment(mine=raising_in(lambda self, round: os._exit(9))), threads=2)


def test_a_queues_exception_ends_the_run_although_the_strategy_swallows_it(experiment):
    @formic.queue("faulty")
    class Faulty:
        def push(self, task, context):
            pass

        def pop(self, context):
            raise KeyError("from the queue")

    def swallow(self, round):
        try:
            round.next_task()
        except KeyError:
            pass

    for allocation in ["mct", raising_in(swallow)]:
        with pytest.raises(KeyError, match="from the queue"):
            formic.run(experiment(mine={"queue": Faulty, "allocation": allocation}), threads=1)


def test_a_round_cannot_be_used_after_its_call_or_from_another_thread(experiment):
    rounds, errors = [], []

    def elsewhere(round):
        with pytest.raises(RuntimeError) as raised:
            round.now()
        errors.append(raised.value)

    def keep(self, round):
        rounds.append(round)
        thread = threading.Thread(target=elsewhere, args=[round])
        thread.start()
        thread.join()
        rounds[0].assign(task := round.next_task(), round.earliest_finish(task))

    with pytest.raises(RuntimeError, match="lent for one call"):
        formic.run(experiment(mine=raising_in(keep)), threads=1)
    assert len(rounds) == len(errors) == 2
    with pytest.raises(RuntimeError, match="lent for one call"):
        next(rounds[1])


def test_plans_and_profiles_work_on_any_thread(experiment):
    seen = []

    def book(plan, profile):
        plan.hold(formic.Room(1), 0, 1e6)
        profile.book(formic.Room(1), 0, 2e6)
        seen.append((plan.end_time(), profile.end_time()))

    def elsewhere(self, round):
        task = round.next_task()
        resource = round.earliest_finish(task)
        thread = threading.Thread(target=book, args=[round.plan(resource), round.profile(resource)])
        thread.start()
        thread.join()
        round.assign(task, resource)

    formic.run(experiment(replications=1, count=1, mine=raising_in(elsewhere)), threads=1)
    assert seen == [(1e6, 2e6)]


def book_twice(self, round):
    schedule = formic.Schedule(round)
    booking = schedule.earliest_finish(schedule.tasks()[0])
    schedule.book(booking)
    schedule.book(booking)


def generate(self, round):
    yield


@pytest.mark.parametrize(
    ("allocate", "error", "message"),
    [
        (lambda self, round: round.assign(round.next_task(), 0), TypeError, "Resource"),
        (lambda self, round: round.candidates(round.next_task())[round.resources()[0]], TypeError, "by position"),
        (lambda self, round: [(task, round.resources()[0]) for task in round], TypeError, "must return None"),
        (generate, TypeError, "must return None"),
        (lambda self, round: round.rng().pick([]), ValueError, "nothing to choose"),
        (lambda self, round: round.propose("mtc", []), formic.InputError, "unknown allocation `mtc`"),
        (book_twice, formic.RunError, "booked only once"),
        (lambda self, round: None, formic.RunError, "waiting for ever"),
        (lambda self, round: round.fail("on purpose"), formic.RunError, "`faulty` failed: on purpose"),
    ],
)
def test_misuse_raises(experiment, allocate, error, message):
    with pytest.raises(error, match=message):
        formic.run(experiment(mine=raising_in(allocate)), threads=1)


def test_runs_that_broke_raise_once_the_others_have_finished(experiment):
    with pytest.raises(formic.RunError, match="3 of 6 runs broke") as raised:
        formic.run(experiment(idle=raising_in(lambda self, round: None), mct="mct"))
    assert list(raised.value.results.runs.pipeline) == ["mct"] * 3
    assert list(raised.value.results.broken) == ["s0-idle-r0", "s0-idle-r1", "s0-idle-r2"]


def test_bad_input_has_the_commands_message(command):
    Path("bad.yaml").write_text("resources: {count: 2}\nworkload: {type: synthetic, count: 5, work_mi: -1}\n")
    with pytest.raises(formic.InputError) as raised:
        formic.run("bad.yaml")
    assert command("run", "bad.yaml", status=2).stderr == f"error: {raised.value}\n"
    assert "bad.yaml:2" in str(raised.value)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"warmup_s": float("nan")}, {}, "`warmup_s` is nan"),
        ({"name": object()}, {}, "`name` is of type object"),
        ({"replicatons": 2}, {}, "did you mean `replications`"),
        ({}, {"threads": 0}, "`threads` must be a whole number from 1"),
        ({}, {"seed": -1}, "`seed` must be a whole number from 0"),
        ({}, {"shard": "0/2"}, "add `out`"),
    ],
)
def test_a_bad_dict_or_option_is_refused(experiment, change, options, message):
    with pytest.raises(formic.InputError, match=message):
        formic.run(experiment(p="mct") | change, **options)


def test_a_dict_that_holds_itself_is_refused():
    study = {}
    study["sweep"] = study
    with pytest.raises(formic.InputError, match="nested"):
        formic.run(study)


ENDLESS = """
import signal, sys, threading, time
from pathlib import Path
import formic

@formic.allocation("endless")
class Endless:
    def allocate(self, round):
        Path("begun").touch()
        while True:
            pass

def announce():
    # This thread gets its turn only if the runs in Rust release the interpreter's lock.
    while not Path("out/journal.jsonl").exists():
        time.sleep(0.01)
    Path("begun").touch()

signal.signal(signal.SIGINT, signal.default_int_handler)
allocation, threads = sys.argv[1], int(sys.argv[2])
if allocation != "endless":
    threading.Thread(target=announce).start()
workload = {"type": "synthetic", "count": 300000, "work_mi": {"uniform": [1000, 9000]}}
scheduler = {"backlog": 1}
study = {"replications": 50, "resources": {"count": 2}, "workload": workload, "scheduler": scheduler}
try:
    formic.run({**study, "pipelines": {"p": {"allocation": allocation}}}, out="out", threads=threads)
except KeyboardInterrupt:
    sys.exit(7)
"""


def comes_true(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def start_endless(*arguments):
    process = subprocess.Popen([sys.executable, "-c", ENDLESS, *arguments], start_new_session=True)
    assert comes_true(lambda: Path("begun").exists() or process.poll() is not None) and process.poll() is None
    return process


@pytest.mark.parametrize(
    ("allocation", "threads"), [("endless", "1"), ("endless", "2"), ("min-min", "1"), ("min-min", "2")]
)
def test_ctrl_c_stops_runs_that_would_take_hours_and_records_none_of_them(allocation, threads):
    process = start_endless(allocation, threads)
    try:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=120) == 7
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)
    finally:
        process.kill()
    assert Path("out/journal.jsonl").read_text() == ""


def test_workers_do_not_outlive_a_killed_parent():
    def is_unlocked():
        with open("out/.formic-lock") as lock, contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    process = start_endless("endless", "2")
    assert not is_unlocked()
    process.kill()
    process.wait()
    assert comes_true(is_unlocked)
