"""The store behind most queues."""

from __future__ import annotations

from heapq import heappop, heappush

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._native import Task


class RankedTasks:
    """Tasks that come out lowest key first, and in task order on a tie."""

    __module__ = "formic"

    def __init__(self) -> None:
        self._heap: list[tuple[Any, Task]] = []

    def push(self, task: Task, key: Any) -> None:
        """Adds `task` under `key`, which is a number, a tuple or anything else that sorts."""
        heappush(self._heap, (key, task))

    def pop(self) -> Task | None:
        """Removes the task with the lowest key."""
        return heappop(self._heap)[1] if self._heap else None

    def peek(self) -> Task | None:
        """The task that `pop` would remove."""
        return self._heap[0][1] if self._heap else None

    def __len__(self) -> int:
        return len(self._heap)
