"""The code in the manual, and the example."""

import re
import runpy
import subprocess
import sys

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/python-reference.md", "docs/learning.md"])
def test_the_code_of_a_page_runs(root, command, page):
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    command("init")
    with open("page.py", "w") as file:
        file.write("\n".join(blocks))
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True)
    assert done.returncode == 0 and "mean_flow_s" in done.stdout, done.stderr


def test_the_trained_policy_beats_fcfs_on_unseen_windows(root):
    results = runpy.run_path(str(root / "examples/train_policy.py"))["main"]()
    pair = results.comparisons.query("metric == 'mean_bounded_slowdown' and a == 'learned' and b == 'fcfs'").iloc[0]
    assert pair.mean_difference < 0 and pair.p_holm < 0.05
