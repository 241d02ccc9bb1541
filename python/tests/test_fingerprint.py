"""An edited strategy never resumes older results, and one that is not edited does."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import formic
import numpy as np
import pytest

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
        assert "from other code in the pipeline `p`" in run(status=2), (name, old)
        Path(name).write_text(FILES[name])
    np.save("weights.npy", [1.0])
    run(status=2)


def test_the_same_code_resumes_in_another_process_and_after_edits_elsewhere(run):
    assert "3 of 3 runs are already done" in run(hash_seed="2")
    Path("rules.py").write_text("\n\n" + RULES.replace("UNUSED = 0", "UNUSED = 1").replace("a comment", "another"))
    assert "3 of 3 runs are already done" in run(hash_seed="3")


def sending_to(position, calls=None):
    @formic.allocation("fixed")
    class Fixed:
        def allocate(self, round):
            for task in round:
                if calls is not None:
                    calls.append(task.index)
                round.assign(task, round.candidates(task)[position[0]])

    return Fixed


def test_a_value_that_changes_after_registration_counts_as_in_a_notebook(experiment):
    position = [0]
    study = experiment(p=sending_to(position))
    first = formic.run(study, out="out")
    position[0] = 1
    with pytest.raises(formic.InputError, match="from other code"):
        formic.run(study, out="out")
    assert list(formic.run(study, out="out", force=True).runs.makespan_s) != list(first.runs.makespan_s)


def test_a_strategy_that_counts_its_calls_still_resumes_and_its_folder_can_grow(experiment):
    calls = []
    fixed = sending_to([0], calls)
    formic.run(experiment(rust="mct"), out="out")
    for _ in range(2):
        formic.run(experiment(rust="mct", p=fixed), out="out", threads=1)
        assert len(calls) == 3 * 60
    formic.run(experiment(replications=4, rust="mct", p=fixed), out="out", threads=1)
    assert len(calls) == 4 * 60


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
        with pytest.raises(formic.InputError, match="from other code"):
            formic.run(experiment(p=allocation), out=out)


def test_a_file_that_a_parameter_names_counts(experiment):
    @formic.allocation("reading")
    @dataclass
    class Reading:
        file: Path = Path("position.txt")

        def allocate(self, round):
            for task in round:
                round.assign(task, round.candidates(task)[int(self.file.read_text())])

    Path("position.txt").write_text("0")
    formic.run(experiment(p=Reading), out="out")
    Path("position.txt").write_text("1")
    with pytest.raises(formic.InputError, match="from other code"):
        formic.run(experiment(p=Reading), out="out")


def test_components_that_an_experiment_does_not_use_do_not_count(experiment):
    before = formic.run(experiment(p="mct"), out="out").fingerprint
    sending_to([3])
    assert formic.run(experiment(p="mct"), out="out").fingerprint == before
