"""The contract and the decisions of `my-rule`."""

import os
from pathlib import Path

import formic
from my_rule import MyRule

SNAPSHOT = Path(__file__).with_name("decisions.txt")


def test_conformance():
    """Legal decisions, no lost task, progress and repeatability, on generated grids."""
    formic.check(MyRule)


def test_decisions():
    """Fails when a decision changes. If that was meant, accept it with `UPDATE_SNAPSHOT=1 pytest`."""
    decisions = formic.trace(MyRule)
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(decisions, encoding="utf-8")
    assert decisions == SNAPSHOT.read_text(encoding="utf-8")
