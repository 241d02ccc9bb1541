"""formic's CSV files as data frames."""

import io
from typing import Any

import pandas

# The columns that hold users' text, in which `NA` is a name and `1.10` is not `1.1`.
NAMES = "run scenario pipeline a b curve over workload_name command error".split()
IDS = "task resource user class key group node_list job_id allocated_resources".split()
WHOLE_NUMBER = r"0|[1-9][0-9]{0,14}"
# What keeps a spreadsheet from taking text for a formula.
APOSTROPHE = r"^'(?=[\t\r]|\s*[=+@-])"
# From 3.1 on, pandas reads them exactly by itself, and warns of the option.
EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"} if tuple(map(int, pandas.__version__.split(".")[:2])) < (3, 1) else {}
)


def read(file: str, table: bytes, swept_text: list[str]) -> pandas.DataFrame:
    """The frame of a table. `swept_text` are the swept paths that have other values than numbers."""
    if not table:
        return pandas.DataFrame()
    # In `runs.csv`, a component's own metric may have any of the other names.
    text = (NAMES[:3] if file == "runs.csv" else NAMES + IDS) + swept_text
    frame = pandas.read_csv(
        io.BytesIO(table),
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **EXACT_FLOATS,
    )
    for name in frame.columns.intersection(text):
        distinct = frame[name].dropna().drop_duplicates()
        # Ids that are all plain numbers are read as pandas would, so that they join with the user's own frames.
        if distinct.empty or (name in IDS and distinct.str.fullmatch(WHOLE_NUMBER).all()):
            frame[name] = pandas.to_numeric(frame[name])
        elif name in swept_text and distinct.isin(["true", "false"]).all():
            frame[name] = frame[name] == "true"
        elif distinct.str.startswith("'").any():
            frame[name] = frame[name].str.replace(APOSTROPHE, "", regex=True)
    return frame
