"""Works out a result folder's ranks.csv and rank_tests.csv again from its summary.csv, with SciPy."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats


def read(name):
    return pd.read_csv(
        Path(sys.argv[1]) / name, engine="python", converters={"mean": lambda cell: float(cell or "nan")}
    )


def close(found, expected):
    assert np.isclose(found, expected, rtol=1e-9, atol=0, equal_nan=True), (found, expected)


summary, ranks, tests = read("summary.csv"), read("ranks.csv"), read("rank_tests.csv")
for metric in sys.argv[2:]:
    means = summary[summary.metric == metric].pivot(index="scenario", columns="pipeline", values="mean")
    best = means.min(axis=1)
    rows = ranks[ranks.metric == metric]
    assert len(rows) == means.shape[1]
    for row in rows.itertuples():
        close(row.mean_rank, means.rank(axis=1)[row.pipeline].mean())
        close(row.wins, (means[row.pipeline] == best).sum())
        close(row.friedman_p, stats.friedmanchisquare(*means.values.T).pvalue)
        if (best > 0).all():
            close(row.mean_ratio, stats.gmean(means[row.pipeline] / best))
    rows = tests[tests.metric == metric]
    assert len(rows) == means.shape[1] * (means.shape[1] - 1) // 2
    for row in rows.itertuples():
        pair = means[[row.a, row.b]].values.T
        is_level = (pair[0] == pair[1]).all()
        close(row.p_value, np.nan if is_level else stats.wilcoxon(*(np.log(pair) if pair.all() else pair)).pvalue)
    tested = rows.dropna().sort_values("p_value")
    holm = np.maximum.accumulate(tested.p_value.values * np.arange(len(tested), 0, -1)).clip(max=1)
    for found, expected in zip(tested.p_holm, holm, strict=True):
        close(found, expected)
