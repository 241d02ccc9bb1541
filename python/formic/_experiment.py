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

MAX_DEPTH = 64


class Source:
    """The `path` of an experiment file, or else the `json` of a dict.

    A dict's data frames become CSV files in the folder `frames`, or in a temporary one that lasts as long as this.
    """

    def __init__(self, experiment: Experiment, seed: int | None = None, frames: str | None = None) -> None:
        self.seed = None if seed is None else whole_number("seed", seed, 0, 2**64 - 1)
        self.path: str | None = None
        self.json = ""
        self._frames = frames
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
        from math import isfinite

        place = ".".join(map(str, keys))
        if len(keys) > MAX_DEPTH:
            raise InputError(f"the experiment is nested more than {MAX_DEPTH} deep; does `{keys[0]}` hold itself?")
        if isinstance(value, float) and not isfinite(value):
            raise InputError(f"`{place}` is {value}, and must be a finite number; leave it out to get the default")
        if value is None or isinstance(value, str | int | float):
            return value
        if _is_frame(value):
            path = self._write(value, place)
            if keys == ("workload",):
                return {"type": "csv", "path": path}
            return {"file": path} if keys[:1] == ("resources",) and "file" not in keys else path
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
            if isinstance(value, type) or not component.has_parameters():
                return component.name
            from ._parameters import written

            return self._plain({"type": component.name, **written(value)}, keys)
        if hasattr(value, "tolist"):
            return self._plain(value.tolist(), keys)
        if isinstance(value, type):
            raise InputError(f"`{place}`: the class `{value.__name__}` is not registered, or has been replaced since")
        raise InputError(f"`{place}` is of type {type(value).__name__}; give a number, text, a list or a dict")

    def _write(self, frame: pandas.DataFrame, place: str) -> str:
        """The file is named after its contents, so the same frame leads to the same fingerprint."""
        import hashlib
        import tempfile

        if self._frames is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="formic-")
            self._frames = self._temporary.name
        text = _csv(frame).encode()
        name = place.partition(".")[0] if place.partition(".")[0].isalpha() else "frame"
        path = os.path.join(self._frames, f"{name}-{hashlib.sha256(text).hexdigest()[:16]}.csv")
        os.makedirs(self._frames, exist_ok=True)
        # Shards that run at once write the same file.
        with open(draft := f"{path}.{os.urandom(8).hex()}", "wb") as file:
            file.write(text)
        os.replace(draft, path)
        return path


def _is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _csv(frame: pandas.DataFrame) -> str:
    """A named index is a column, whole numbers stay whole beside missing values, and `after` may hold lists."""
    from pandas.api.types import is_list_like

    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if "after" in frame.columns:
        parents = [" ".join(map(str, ids)) if is_list_like(ids) else ids for ids in frame["after"]]
        frame = frame.assign(after=parents)
    return frame.convert_dtypes().to_csv(index=False, lineterminator="\n")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """An argument that must be a whole number in a range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"`{name}` must be a whole number from {low} to {high}, but is {value!r}")
    return int(value)
