"""The code in the manual, and the example."""

import re
import runpy
import subprocess
import sys

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/learning.md"])
def test_the_code_of_a_page_runs(root, command, page):
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    command("init")
    with open("page.py", "w") as file:
        file.write("\n".join(blocks))
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True)
    assert done.returncode == 0 and "mean_flow_s" in done.stdout, done.stderr


def test_the_trained_policy_beats_fcfs_on_every_unseen_week(root):
    results = runpy.run_path(str(root / "examples/train_policy.py"))["main"]()
    slowdowns = results.runs.pivot(index="replication", columns="pipeline", values="mean_bounded_slowdown")
    assert len(slowdowns) >= 5 and (slowdowns.learned < slowdowns.fcfs).all()
