"""The command that the package installs, and `--plugin`."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

RULES = '''
from dataclasses import dataclass
import formic

@formic.allocation("nth")
@dataclass
class Nth:
    """Always takes the same candidate."""

    position: int = 0
    """Which one."""

    def allocate(self, round):
        for task in round:
            round.assign(task, round.candidates(task)[self.position])
'''


@pytest.fixture(autouse=True)
def project(in_empty_folder, experiment):
    Path("rules.py").write_text(RULES)
    Path("e.yaml").write_text(json.dumps(experiment(mine="nth", mct="mct")))


def test_the_installed_command_runs_the_first_example():
    formic = Path(sysconfig.get_path("scripts"), "formic")
    subprocess.run([formic, "init"], check=True)
    done = subprocess.run([formic, "run", "experiment.yaml"], check=True, capture_output=True, text=True)
    assert "min-min" in done.stdout and len(list(Path("results").glob("*/report.html"))) == 1


def test_it_starts_without_the_large_libraries():
    code = "import sys, formic; print({'numpy', 'pandas', 'gymnasium', 'msgspec'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_every_verb_knows_a_plugins_components(command):
    def printed(*arguments):
        return command("--plugin", "rules.py", *arguments).stdout

    assert "Always takes the same candidate." in printed("list")
    assert "position (a whole number; default 0)\n      Which one." in printed("describe", "nth")
    assert '"const": "nth"' in printed("schema")
    assert "nth, space-shared" in printed("check", "e.yaml")
    assert "assigned" in printed("trace", "e.yaml", "--task", "1")
    assert printed("run", "e.yaml", "--out", "out") == command("report", "out").stdout
    assert "nth" in command("list", "--plugin", "rules.py").stdout


def test_real_commands_go_where_a_plugin_sends_them(command):
    workload = {"type": "synthetic", "count": 3, "command": "true"}
    pipelines = {"mine": {"allocation": {"type": "nth", "position": 1}}}
    Path("real.yaml").write_text(
        json.dumps({"resources": {"id": "r", "count": 2}, "workload": workload, "pipelines": pipelines})
    )
    command("--plugin", "rules.py", "exec", "real.yaml", "--out", "out")
    assert Path("out/tasks/s0-mine-r0.csv").read_text().count("completed,r-1,") == 3


def test_shards_and_slurm_give_the_bytes_of_one_job(command, files, root):
    def run(out, *options, **more):
        command("--plugin", "rules.py", "run", "e.yaml", "--out", out, *options, **more)

    run("whole")
    for index in range(2):
        run(f"shard-{index}", "--shard", f"{index}/2")
    command("merge", "shard-0", "shard-1", "--out", "merged")
    assert files("merged") == files("whole")

    Path("bin").mkdir()
    for name in ["sbatch", "squeue"]:
        Path("bin", name).symlink_to(root / f"tests/fixtures/{name}.sh")
    run("slurm", "--slurm", "--shards", "3", env=os.environ | {"PATH": str(Path("bin").resolve())})
    assert files("slurm")["runs.csv"] == files("whole")["runs.csv"]


def test_an_exception_breaks_its_runs_and_the_others_finish(command):
    Path("rules.py").write_text(RULES.replace("position: int = 0", "position: int = 99"))
    errors = command("--plugin", "rules.py", "run", "e.yaml", "--out", "out", status=1).stderr
    assert errors.count("Traceback") == 1 and "3 of 6 runs broke" in errors
    assert "the allocation `nth` raised IndexError: tuple index out of range (rules.py:15)" in errors
    assert Path("out/runs.csv").read_text().count("s0-mct-") == 3
    assert "Traceback" in command("--plugin", "rules.py", "trace", "e.yaml", status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read the plugin"),
        ("def (", "SyntaxError"),
        ("x = 1", "registers nothing"),
        ("exit(0)", "SystemExit"),
    ],
)
def test_a_plugin_that_does_not_load_is_bad_input(command, text, message):
    if text:
        Path("other.py").write_text(text)
    assert message in command("--plugin", "other.py", "list", status=2).stderr


def test_a_plugin_may_have_the_name_of_a_standard_module_or_be_given_twice(command):
    Path("own").mkdir()
    Path("own/random.py").write_text(RULES)
    command("--plugin", "own/random.py", "--plugin", "own/random.py", "run", "e.yaml", "--threads", "2")


def test_a_plugin_replaces_a_shipped_component_with_a_note(command):
    Path("rules.py").write_text(RULES + RULES.replace('"nth"', '"mct"').replace("Nth", "Mct"))
    done = command("--plugin", "rules.py", "run", "e.yaml")
    assert "the allocation `mct` of `rules` replaces formic's own" in done.stderr and "identical" in done.stdout


def test_an_experiment_file_loads_no_code(command):
    assert "--plugin FILE.py" in command("run", "e.yaml", status=2).stderr
    Path("e.yaml").write_text("plugin: rules.py\nworkload: {type: synthetic, count: 1, work_mi: 1}\n")
    assert "unknown key `plugin`" in command("run", "e.yaml", status=2).stderr
