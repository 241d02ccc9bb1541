"""An edited strategy never resumes older results, and one that is not edited does."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import formic
import numpy as np
import pytest
from formic._fingerprint import digest

RULES = """
import functools
from dataclasses import dataclass
import numpy as np
import formic
import helpers
from base import Base

CONSTANT = 0
WEIGHTS = np.load("weights.npy")
NAMES = {"a", "b", "c", "d"}
UNUSED = 0

@functools.lru_cache
def cached():
    return 0 * 1

def outer(value):
    return lambda: value

enclosed = outer(0)

@formic.allocation("mine")
@dataclass
class Mine(Base):
    attribute = 0

    @staticmethod
    def static(default=0):
        return default

    @property
    def prop(self):
        return 0 * 2

    def allocate(self, round):  # a comment
        import late

        for task in round:
            parts = [CONSTANT, WEIGHTS[0], len(NAMES), cached(), enclosed(), helpers.shift(), late.SHIFT]
            position = int(sum(parts) + self.inherited() + self.attribute + self.static() + self.prop + 0 * 3)
            round.assign(task, round.candidates(task)[position % 4])
"""
FILES = {
    "rules.py": RULES,
    "helpers.py": "def shift():\n    return 0\n",
    "late.py": "SHIFT = 0\n",
    "base.py": "class Base:\n    def inherited(self):\n        return 0\n",
}
EDITS = [
    ("rules.py", "CONSTANT = 0", "CONSTANT = 1"),
    ("rules.py", '"d"', '"d", "e"'),
    ("rules.py", "0 * 1", "1 * 1"),
    ("rules.py", "outer(0)", "outer(1)"),
    ("rules.py", "attribute = 0", "attribute = 1"),
    ("rules.py", "default=0", "default=1"),
    ("rules.py", "0 * 2", "1 * 2"),
    ("rules.py", "0 * 3", "1 * 3"),
    ("helpers.py", "0", "1"),
    ("late.py", "0", "1"),
    ("base.py", "0", "1"),
]


@pytest.fixture
def run(experiment, command):
    for name, text in FILES.items():
        Path(name).write_text(text)
    np.save("weights.npy", [0.0])
    Path("e.yaml").write_text(json.dumps(experiment(p="mine")))

    def run(status=0, hash_seed="1"):
        variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONHASHSEED": hash_seed}
        return command("--plugin", "rules.py", "run", "e.yaml", "--out", "out", status=status, env=variables).stderr

    run()
    return run


def test_every_edit_that_the_strategy_can_reach_is_noticed(run):
    for name, old, new in EDITS:
        Path(name).write_text(FILES[name].replace(old, new))
        assert "from other Python code or data in the pipeline `p`" in run(status=2), (name, old)
        Path(name).write_text(FILES[name])
    np.save("weights.npy", [1.0])
    run(status=2)


def test_the_same_code_resumes_in_another_process_and_after_edits_elsewhere(run):
    assert "3 of 3 runs are already done" in run(hash_seed="2")
    Path("rules.py").write_text("\n\n" + RULES.replace("UNUSED = 0", "UNUSED = 1").replace("a comment", "another"))
    assert "3 of 3 runs are already done" in run(hash_seed="3")


def sending_to(position):
    @formic.allocation("fixed")
    class Fixed:
        def allocate(self, round):
            for task in round:
                round.assign(task, round.candidates(task)[position[0]])

    return Fixed


def test_a_value_that_changes_after_registration_counts_as_in_a_notebook(experiment):
    position = [0]
    study = experiment(p=sending_to(position))
    first = formic.run(study, out="out")
    position[0] = 1
    with pytest.raises(formic.InputError, match="from other Python code"):
        formic.run(study, out="out")
    assert list(formic.run(study, out="out", force=True).runs.makespan_s) != list(first.runs.makespan_s)


def test_a_folder_keeps_its_runs_as_it_grows(experiment):
    fixed = sending_to([0])
    first = formic.run(experiment(rust="mct"), out="out").timings
    second = formic.run(experiment(rust="mct", p=fixed), out="out").timings
    third = formic.run(experiment(replications=4, rust="mct", p=fixed), out="out").timings
    assert set(first.wall_s) < set(second.wall_s) < set(third.wall_s)


def test_a_policy_that_learns_as_it_acts_does_not_resume_its_earlier_self(experiment):
    steps = []

    def policy(observation, mask):
        steps.append(1)
        return mask.argmax()

    formic.gym.register("learning", policy)
    formic.run(experiment(p="learning"), out="out", threads=1)
    with pytest.raises(formic.InputError, match="from other Python code"):
        formic.run(experiment(p="learning"), out="out", threads=1)


HIDDEN = {
    "pattern": "import re; P = re.compile('a' * N)\ndef f(): return P",
    "view": "K = {1: N}.values()\ndef f(): return K",
    "attributes": "class D(dict): __getattr__ = dict.__getitem__\nK = D(k=N)\ndef f(): return K.k",
    "by name": "def g(): return N\ndef f(): return globals()['g']()",
    "metaclass": "class M(type): k = N\nclass C(metaclass=M): pass\ndef f(): return C.k",
    "partial": "import functools as t\nK = t.update_wrapper(t.partial(int, N), int)\ndef f(): return K",
    "not pickled": "class C:\n def __getstate__(self): return 0\nK = C(); K.k = N\ndef f(): return K",
    "subclass of set": "class S(set): k = N\nK = S()\ndef f(): return K",
    "sets of each other": (
        "class S: pass\nALL = [S() for _ in range(30)]\n"
        "for k, s in enumerate(ALL): s.k, s.peers = k + N, set(ALL) - {s}\ndef f(): return ALL"
    ),
}


@pytest.mark.parametrize("source", HIDDEN.values(), ids=HIDDEN)
def test_values_count_wherever_they_are_kept(source):
    def digest_with(number):
        scope = {"__name__": "rules"}
        exec(re.sub(r"\bN\b", str(number), source), scope)
        return digest(scope["f"])

    assert digest_with(1) == digest_with(1) != digest_with(2)


def test_shards_that_forked_processes_make_of_frames_merge():
    script = """
import multiprocessing, formic, pandas
def shard(index):
    study = {"replications": 4, "resources": {"count": 2}, "workload": pandas.DataFrame({"work_mi": [1, 2]})}
    return formic.run(study, out=f"shard-{index}", shard=f"{index}/4")
with multiprocessing.get_context("fork").Pool(4) as pool:
    shards = pool.map(shard, range(4), chunksize=1)
assert len(formic.merge([one.path for one in shards], out="whole").runs) == 4
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_strategy_that_another_one_calls_counts(experiment):
    @formic.allocation("asking")
    class Asking:
        def allocate(self, round):
            for task, resource in round.propose("fix" + "ed", round.all_tasks()):
                round.assign(task, resource)

    for out, allocation in [("rust", {"type": "genetic", "start": "fixed"}), ("python", "asking")]:
        sending_to([0])
        formic.run(experiment(p=allocation), out=out)
        sending_to([1])
        with pytest.raises(formic.InputError, match="from other Python code"):
            formic.run(experiment(p=allocation), out=out)


def test_a_file_that_a_parameter_names_counts(experiment):
    @formic.allocation("reading")
    @dataclass
    class Reading:
        file: Path = Path("position.txt")

        def allocate(self, round):
            for task in round:
                round.assign(task, round.candidates(task)[int(self.file.read_text())])

    choices = {"pipelines.p.allocation.file": {"choice": ["a.txt", "b.txt"]}}
    tuning = experiment(p=Reading) | {"tune": {"metric": "mean_flow_s", "budget": 10, "parameters": choices}}
    for name in ["position.txt", "a.txt", "b.txt"]:
        Path(name).write_text("0")
    formic.run(experiment(p=Reading), out="out")
    formic.tune(tuning, out="tuned")
    Path("b.txt").write_text("1")
    with pytest.raises(formic.InputError, match="other tuning"):
        formic.tune(tuning, out="tuned")
    Path("position.txt").write_text("1")
    with pytest.raises(formic.InputError, match="from other Python code"):
        formic.run(experiment(p=Reading), out="out")


def test_components_that_an_experiment_does_not_use_do_not_count(experiment):
    before = formic.run(experiment(p="mct"), out="out").fingerprint
    sending_to([3])
    assert formic.run(experiment(p="mct"), out="out").fingerprint == before
