"""The `my-rule` queue."""

from dataclasses import dataclass, field

import formic


@formic.queue("my-rule")
@dataclass
class MyRule:
    """Lets short tasks overtake long ones, but only those that arrived a little earlier."""

    handicap_s: formic.NonNegative = 2.0
    """The seconds by which each 1000 MI of estimated work sets a task back. With 0, the oldest goes first."""

    # A field with `init=False` is state, not a parameter. Each run gets a fresh one.
    waiting: formic.RankedTasks = field(init=False, default_factory=formic.RankedTasks)

    def push(self, task: formic.Task, context: formic.Context) -> None:
        setback_s = self.handicap_s * task.estimate_mi / 1000
        self.waiting.push(task, task.submit_s + setback_s)

    def pop(self, context: formic.Context) -> formic.Task | None:
        return self.waiting.pop()
