"""A component of each kind, for `--plugin`."""

import heapq

import formic


@formic.queue("python-queue")
class ShortestFirst:
    """Offers the task with the smallest estimate first."""

    has_fixed_order = True

    def __init__(self) -> None:
        self.waiting = formic.RankedTasks()

    def push(self, task: formic.Task, context: formic.Context) -> None:
        self.waiting.push(task, (task.estimate_mi, task.index))

    def pop(self, context: formic.Context) -> formic.Task | None:
        return self.waiting.pop()


@formic.discovery("python-discovery")
class DoorToDoor:
    """Asks the matches in turn, and stops at the first that has room."""

    def lookup(self, task: formic.Task, context: formic.Context) -> formic.Answer:
        asked = []
        for resource in context.matches(task):
            asked.append(resource)
            if context.fits_now(task, resource):
                break
        return formic.Answer(asked, hops=len(asked), messages=len(asked) + 1)


@formic.allocation("python-arrays")
class Arrays:
    """`mct`, from the finish times on all candidates."""

    def allocate(self, round: formic.Round) -> None:
        for task in round:
            round.assign(task, round.candidates(task)[round.finish_times(task).argmin()])


@formic.allocation("python-planner")
class Heft:
    """Takes first the task with the longest path still before it, and books it where it ends first."""

    plans_ahead = True

    def allocate(self, round: formic.Round) -> None:
        schedule = formic.Schedule(round)
        for task in schedule.by_rank(schedule.upward_ranks()):
            schedule.book(schedule.earliest_finish(task))
        schedule.commit(round)


@formic.dispatcher("python-dispatcher")
class InTurn:
    """Gives each task of one core the next that comes free."""

    def setup(self, context: formic.Context) -> None:
        self.free_s = {resource: [0.0] * resource.cores for resource in context.resources()}
        self.endings = formic.Timeline()

    def dispatch(self, task: formic.Task, resource: formic.Resource, site: formic.Site) -> None:
        start_s = max(self.free_s[resource][0], site.now() + site.transfer_time(task, resource))
        finish_s = start_s + site.true_run_time(task, resource)
        heapq.heapreplace(self.free_s[resource], finish_s)
        self.endings.push(formic.Outcome.success(task, resource, start_s, finish_s))

    def next_outcome(self, until_s: float, site: formic.Site) -> formic.Outcome | None:
        return self.endings.pop_until(until_s)

    def cancel(self, resource: formic.Resource, site: formic.Site) -> list[formic.Outcome]:
        self.free_s[resource] = [site.now()] * resource.cores
        return self.endings.cancel(resource, site.now())
