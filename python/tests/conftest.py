"""What several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def data():
    """The public benchmarks. With the variable set, a missing file fails."""
    if not os.environ.get("FORMIC_DATA"):
        pytest.skip("needs FORMIC_DATA")
    return ROOT / os.environ["FORMIC_DATA"]


@pytest.fixture
def command():
    """Runs `formic`, and asserts its exit status."""

    def run(*arguments, status=0, **options):
        words = [sys.executable, "-m", "formic", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def experiment():
    """Makes a small experiment with a pipeline for each keyword, which gives its allocation or all its parts."""

    def make(replications=3, count=60, **pipelines):
        return {
            "replications": replications,
            "resources": {"count": 4, "cores": {"choice": [2, 4]}, "mips": {"uniform": [500, 2000]}},
            "workload": {
                "type": "synthetic",
                "count": count,
                "interarrival_s": {"exponential": 0.6},
                "work_mi": {"uniform": [2000, 10000]},
                "cores": {"choice": [1, 1, 2]},
            },
            "pipelines": {
                name: part if isinstance(part, dict) and "type" not in part else {"allocation": part}
                for name, part in pipelines.items()
            },
        }

    return make


@pytest.fixture
def files():
    """The bytes of each file in a result folder that is the same after every execution."""

    def read(folder):
        paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "timings.csv")
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    return read
