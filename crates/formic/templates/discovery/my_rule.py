"""The `my-rule` discovery."""

from dataclasses import dataclass

import formic


@formic.discovery("my-rule")
@dataclass
class MyRule:
    """Asks a few matching resources at random, instead of finding them all."""

    probes: formic.Count = 2
    """How many requests each lookup sends. Two may reach the same resource."""

    def lookup(self, task: formic.Task, context: formic.Context) -> formic.Answer:
        matches = context.matches(task)
        found = [context.rng().pick(matches) for _ in range(self.probes)] if matches else []
        # A request and a reply for each probe.
        return formic.Answer(found, hops=1, messages=2 * self.probes)
