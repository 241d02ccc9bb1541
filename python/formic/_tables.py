"""formic's CSV files as data frames."""

import io
from typing import Any

import pandas

# The columns that hold users' text, in which `NA` is a name and `1.10` is not `1.1`.
TEXT = (
    "run scenario pipeline a b group task resource user class key command node_list curve over job_id workload_name "
    "allocated_resources error"
).split()
WHOLE_NUMBER = r"0|[1-9][0-9]{0,14}"
# What keeps a spreadsheet from taking text for a formula.
APOSTROPHE = r"^'(?=[\t\r]|\s*[=+@-])"
# From 3.1 on, pandas reads them exactly by itself, and warns of the option.
EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"} if tuple(map(int, pandas.__version__.split(".")[:2])) < (3, 1) else {}
)


def read(table: bytes, more_text: list[str]) -> pandas.DataFrame:
    """The frame of a table, in which the columns `more_text` are text too."""
    if not table:
        return pandas.DataFrame()
    frame = pandas.read_csv(
        io.BytesIO(table),
        dtype=dict.fromkeys(TEXT + more_text, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **EXACT_FLOATS,
    )
    for name in frame.columns.intersection(TEXT + more_text):
        distinct = frame[name].dropna().drop_duplicates()
        # Ids that are all plain numbers are read as pandas would, so that they join with the user's own frames.
        if distinct.str.fullmatch(WHOLE_NUMBER).all():
            frame[name] = pandas.to_numeric(frame[name])
        elif distinct.str.startswith("'").any():
            frame[name] = frame[name].str.replace(APOSTROPHE, "", regex=True)
    return frame
