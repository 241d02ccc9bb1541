"""The `my-rule` dispatcher."""

from dataclasses import dataclass

import formic


# The default forecasts know nothing of the set-up. Write `plan` to tell strategies of it.
@formic.dispatcher("my-rule")
@dataclass
class MyRule:
    """Gives each task a whole resource to itself, after a set-up and the transfer of its input."""

    setup_s: formic.NonNegative = 1.0
    """The seconds that a resource takes to get ready for each task."""

    def setup(self, context: formic.Context) -> None:
        """Makes the state of one run."""
        self.free_from_s = dict.fromkeys(context.resources(), 0.0)
        self.endings = formic.Timeline()

    def dispatch(self, task: formic.Task, resource: formic.Resource, site: formic.Site) -> None:
        turn_s = max(self.free_from_s[resource], site.now())
        start_s = turn_s + self.setup_s + site.transfer_time(task, resource)
        finish_s = start_s + site.true_run_time(task, resource)
        self.free_from_s[resource] = finish_s
        self.endings.push(formic.Outcome.success(task, resource, start_s, finish_s))

    def next_outcome(self, until_s: float, site: formic.Site) -> formic.Outcome | None:
        return self.endings.pop_until(until_s)

    def cancel(self, resource: formic.Resource, site: formic.Site) -> list[formic.Outcome]:
        self.free_from_s[resource] = site.now()
        return self.endings.cancel(resource, site.now())
