"""The conformance check."""

import random
import re
import subprocess
import sys

import formic
import pytest


@pytest.fixture(autouse=True)
def replays_stay_here(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def test_a_starved_task_is_found_and_its_case_replays():
    @formic.allocation("narrow")
    class Narrow:
        def allocate(self, round):
            for task in round:
                if task.cores == 1:
                    round.assign(task, round.earliest_finish(task))

    with pytest.raises(formic.CheckError, match="waiting for ever") as raised:
        formic.check("narrow")
    with pytest.raises(formic.RunError, match="waiting for ever"):
        formic.run(re.search(r'run --audit "(.*)"', str(raised.value))[1])


def test_chance_from_elsewhere_is_found():
    @formic.allocation("unseeded")
    class Unseeded:
        def allocate(self, round):
            for task in round:
                round.assign(task, random.choice(round.candidates(task)))

    with pytest.raises(formic.CheckError, match="chance not from `rng"):
        formic.check(Unseeded)


def test_an_exception_is_the_cause_of_the_failure():
    @formic.queue("careless")
    class Careless:
        def push(self, task, context):
            raise KeyError("no room")

        def pop(self, context):
            return None

    with pytest.raises(formic.CheckError, match="raised KeyError") as raised:
        formic.check(Careless)
    assert isinstance(raised.value.__cause__, KeyError)
    with pytest.raises(KeyError, match="no room"):
        formic.trace(Careless)


def test_an_endless_loop_is_found():
    @formic.allocation("stuck")
    class Stuck:
        def allocate(self, round):
            while True:
                pass

    with pytest.raises(formic.CheckError, match="endless loop"):
        formic.check("stuck", patience_s=0.5)


def test_shipped_components_can_be_checked_and_unknown_ones_are_named():
    formic.check({"queue": "fifo", "allocation": {"type": "easy-backfill"}}, cases=10, huge_rounds=False)
    with pytest.raises(formic.InputError, match="import its module first"):
        formic.check("no-such-rule")


def test_a_dispatcher_that_keeps_a_network_passes_in_silence():
    code = """
import formic

@formic.dispatcher("linked")
class Linked:
    features = {formic.Feature.Input}

    def setup(self, context):
        self.network, self.endings = formic.Network.in_turn(context), formic.Timeline()
        self.free_s, self.itself = dict.fromkeys(context.resources(), 0.0), self

    def dispatch(self, task, resource, site):
        start_s = max(self.free_s[resource], self.network.send(task, resource, 0, site).arrived_s, site.now())
        self.free_s[resource] = start_s + site.true_run_time(task, resource)
        self.endings.push(formic.Outcome.success(task, resource, start_s, self.free_s[resource]))

    def next_outcome(self, until_s, site):
        return self.endings.pop_until(until_s)

    def cancel(self, resource, site):
        return []

formic.check(Linked, cases=30, huge_rounds=False)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
