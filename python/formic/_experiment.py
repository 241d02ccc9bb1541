"""An experiment, given as a file or as a dict, in the form that the native module reads."""

from __future__ import annotations

import os
import sys

from ._components import registered_as
from ._errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, TypeAlias

    import pandas

    Location: TypeAlias = str | os.PathLike[str]
    Experiment: TypeAlias = Location | Mapping[str, Any]

MAX_NUMBER = 2**64 - 1
MAX_DEPTH = 64
# The same for every result folder, since the paths of the inputs are part of the fingerprint.
FRAMES = "formic-frames"


class Source:
    """The `path` of an experiment file, or else the `json` of a dict.

    A dict's data frames become CSV files. Unless it `keeps_frames`, they last only as long as this.
    """

    def __init__(self, experiment: Experiment, seed: int | None = None, keeps_frames: bool = False) -> None:
        self.seed = None if seed is None else whole_number("seed", seed, 0, MAX_NUMBER)
        self.path: str | None = None
        self.json = ""
        self._frames = FRAMES if keeps_frames else None
        if isinstance(experiment, str | os.PathLike):
            self.path = os.fspath(experiment)
        elif hasattr(experiment, "keys") and not _is_frame(experiment):
            self.json = self.dump(experiment)
        else:
            raise InputError(f"an experiment must be a path or a dict, but is of type {type(experiment).__name__}")

    def dump(self, value: object) -> str:
        """`value` as JSON, with data frames, arrays, paths and registered classes as a file would give them."""
        import json

        return json.dumps(self._plain(value, ()), ensure_ascii=False)

    def _plain(self, value: Any, keys: tuple[str | int, ...]) -> Any:
        from collections.abc import Mapping
        from enum import Enum
        from math import isfinite

        place = ".".join(map(str, keys))
        if len(keys) > MAX_DEPTH:
            raise InputError(f"the experiment is nested more than {MAX_DEPTH} deep; does `{keys[0]}` hold itself?")
        if isinstance(value, float) and not isfinite(value):
            raise InputError(f"`{place}` is {value}, and must be a finite number; leave it out to get the default")
        if isinstance(value, Enum):
            return self._plain(value.value, keys)
        if value is None or isinstance(value, str | int | float):
            return value
        if _is_frame(value):
            return self._frame(value, keys)
        if keys[:-1] == ("sweep",) and isinstance(value, list | tuple) and _holds_frame(value):
            # Named by their positions, and not by the paths of their files.
            value = dict(enumerate(value))
        if isinstance(value, Mapping):
            entries = {str(key): self._plain(item, (*keys, str(key))) for key, item in value.items()}
            if len(entries) < len(value):
                raise InputError(f"`{place}` has two keys that are written alike; remove one")
            return entries
        if isinstance(value, list | tuple | range):
            return [self._plain(item, (*keys, position)) for position, item in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if component := registered_as(value):
            return component.name if isinstance(value, type) else self._plain(component.written(value), keys)
        if hasattr(value, "tolist"):
            return self._plain(value.tolist(), keys)
        if isinstance(value, type):
            raise InputError(f"`{place}`: the class `{value.__name__}` is not registered, or has been replaced since")
        raise InputError(f"`{place}` is of type {type(value).__name__}; give a number, text, a list or a dict")

    def _frame(self, frame: pandas.DataFrame, keys: tuple[str | int, ...]) -> object:
        """What stands for a frame at `keys`: a whole workload, an entry of resources, or a path."""
        import tempfile

        from ._frames import save

        if self._frames is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="formic-")
            self._frames = self._temporary.name
        steps = (*str(keys[1]).split("."), *keys[3:]) if keys[0] == "sweep" and len(keys) > 2 else keys
        path = save(frame, self._frames, ".".join(map(str, keys)), has_ids=steps[-1] != "edges")
        if steps == ("workload",):
            return {"type": "csv", "path": path}
        return {"file": path} if steps[0] == "resources" and "file" not in steps else path


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _holds_frame(value: Any, depth: int = 4) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return _is_frame(value) or (depth > 0 and any(_holds_frame(part, depth - 1) for part in parts))


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """An argument that must be a whole number in a range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"`{name}` must be a whole number from {low} to {high}, but is {value!r}")
    return int(value)
