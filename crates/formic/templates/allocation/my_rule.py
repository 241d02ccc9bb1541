"""The `my-rule` allocation strategy."""

from dataclasses import dataclass

import formic


@formic.allocation("my-rule")
@dataclass
class MyRule:
    """Sends each task to the candidate with the best mix of an early finish and a low cost."""

    thrift: formic.NonNegative = 1.0
    """How much cost counts beside time. With 0, the earliest finish wins."""

    def allocate(self, round: formic.Round) -> None:
        for task in round:
            costs = round.prices(task) * round.run_times(task)
            scores = round.finish_times(task) + self.thrift * costs
            round.assign(task, round.candidates(task)[scores.argmin()])
