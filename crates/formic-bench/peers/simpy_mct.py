"""The reference workload under `mct`, as a model in SimPy.

Usage: `simpy_mct.py resources.csv tasks.csv`; prints makespan and mean flow time.
"""

import csv
import heapq
import sys
from collections.abc import Generator

import simpy

Process = Generator[simpy.Event, None, None]


class Resource:
    """A link and some cores, with the times at which they are expected to be free."""

    def __init__(self, env: simpy.Environment, cores: float, mips: float, mbps: float, latency_s: float) -> None:
        self.link, self.cores = simpy.Resource(env), simpy.Resource(env, int(cores))
        self.mips, self.mbps, self.latency_s = mips, mbps, latency_s
        self.link_free_s, self.cores_free_s = 0.0, [0.0] * int(cores)


def read(path: str) -> list[list[float]]:
    """The numbers after each row's id."""
    with open(path) as file:
        return [[float(cell) for cell in row[1:]] for row in list(csv.reader(file))[1:]]


def main() -> None:
    env, flows = simpy.Environment(), []
    resources, tasks = [Resource(env, *row) for row in read(sys.argv[1])], read(sys.argv[2])

    def run(resource: Resource, transfer_s: float, work_mi: float) -> Process:
        submit_s = env.now
        for part, seconds in ((resource.link, transfer_s), (resource.cores, work_mi / resource.mips)):
            with part.request() as turn:
                yield turn
                yield env.timeout(seconds)
        flows.append(env.now - submit_s)

    def submit_all() -> Process:
        for submit_s, work_mi, input_mb in tasks:
            yield env.timeout(max(0.0, submit_s - env.now))
            best_s = float("inf")
            for one in resources:
                transfer_s = one.latency_s + input_mb * 8 / one.mbps
                ready_s = (one.link_free_s if one.link_free_s > submit_s else submit_s) + transfer_s
                finish_s = (ready_s if ready_s > one.cores_free_s[0] else one.cores_free_s[0]) + work_mi / one.mips
                if finish_s < best_s:
                    best_s, best = finish_s, (one, transfer_s, ready_s)
            resource, transfer_s, ready_s = best
            resource.link_free_s = ready_s
            heapq.heapreplace(resource.cores_free_s, best_s)
            env.process(run(resource, transfer_s, work_mi))

    env.process(submit_all())
    env.run()
    print(env.now - tasks[0][0], sum(flows) / len(flows))


if __name__ == "__main__":
    main()
