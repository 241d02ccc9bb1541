"""`mct` in Python, for `--plugin`."""

import formic


@formic.allocation("python-mct")
class Mct:
    """Sends each task to the candidate expected to finish it first."""

    def allocate(self, round: formic.Round) -> None:
        for task in round:
            round.assign(task, round.earliest_finish(task))
