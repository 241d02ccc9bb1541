"""Data frames as the CSV files that formic reads."""

import hashlib
import os
from typing import Any

import pandas

from ._errors import InputError


def save(frame: pandas.DataFrame, folder: str, place: str, has_ids: bool) -> str:
    """Writes the frame that an experiment has at `place`, under a name that follows from its contents alone."""
    if frame.isna().all(axis="columns").any():
        raise InputError(f'`{place}` has a row without any value; fill it in, or use `dropna(how="all")`')
    frame = _with_index(frame, place, has_ids)
    if "after" in frame.columns:
        frame = frame.assign(after=[_parents(ids, place) for ids in frame["after"]])
    # Whole numbers stay whole beside missing values.
    text = frame.convert_dtypes().to_csv(index=False, lineterminator="\n").encode()
    path = os.path.join(folder, f"{hashlib.sha256(text).hexdigest()[:16]}.csv")
    try:
        os.makedirs(folder, exist_ok=True)
        # Shards that run at once write the same file.
        with open(draft := f"{path}.{os.urandom(8).hex()}", "wb") as file:
            file.write(text)
        os.replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot save `{place}` in {os.path.abspath(folder)}: {error.strerror}") from error
    return path


def _with_index(frame: pandas.DataFrame, place: str, has_ids: bool) -> pandas.DataFrame:
    """Named levels of the index are columns. One without a name gives the ids, so that they outlast sorting."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        return frame.reset_index(levels)
    has_own = not has_ids or "id" in (str(name).lower() for name in frame.columns)
    if has_own or frame.index.equals(pandas.RangeIndex(len(frame))):
        return frame
    if frame.index.is_unique and frame.index.nlevels == 1:
        return frame.reset_index(names="id")
    raise InputError(
        f"the index of `{place}` has repeats or several levels, so its ids are ambiguous; add a column `id`, or number "
        "the rows with `reset_index(drop=True)`"
    )


def _parents(ids: Any, place: str) -> Any:
    if not pandas.api.types.is_list_like(ids):
        return ids
    names = [str(int(one) if isinstance(one, float) and one.is_integer() else one) for one in ids]
    if spaced := [name for name in names if len(name.split()) != 1]:
        raise InputError(f"`after` of `{place}` cannot hold the id {spaced[0]!r}; give such edges in `edges`")
    return " ".join(names)
