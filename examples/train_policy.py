"""Trains a small scheduling policy with NumPy alone, and compares it with the baselines on weeks that it never saw.

The policy scores each waiting job by a weighted sum of its columns, and starts the best of those that fit. The
cross-entropy method finds the weights: it tries a population, and draws the next one around the best few.

    python examples/train_policy.py
"""

from collections.abc import Callable
from pathlib import Path

import formic
import numpy as np
from formic.gym import COLUMNS, Env, Mask, Observation
from numpy.typing import NDArray

WEEK_S = 7 * 24 * 3600
# Dealing the users' weeks afresh makes any number of different windows from a short log.
LOG = {"type": "swf", "path": Path(__file__).with_name("months.swf"), "window_s": WEEK_S, "resample": "weeks"}
FIRST_UNSEEN_S = 6 * WEEK_S
METRIC = "mean_bounded_slowdown"
ROWS = 32
FEATURES = ["run_s", "cores", "waited_s", "free_share"]
GENERATIONS, POPULATION, ELITE, WINDOWS = 10, 24, 6, 10

Weights = NDArray[np.float64]


def policy_with(weights: Weights) -> Callable[[Observation, Mask], int]:
    """There is a weight for each feature, and a last one that is the score of waiting."""
    by_column = np.zeros(len(COLUMNS))
    by_column[[COLUMNS.index(name) for name in FEATURES]] = weights[:-1]

    def policy(observation: Observation, mask: Mask) -> int:
        scores = np.append(observation @ by_column, weights[-1])
        return int(np.where(mask, scores, -np.inf).argmax())

    return policy


def mean_return(env: Env, weights: Weights, windows: range) -> float:
    """The sum of an episode's rewards, which is minus the metric, averaged over these windows."""
    policy, total = policy_with(weights), 0.0
    for window in windows:
        observation, _ = env.reset(seed=window)
        is_over = False
        while not is_over:
            observation, reward, is_over, _, _ = env.step(policy(observation, env.action_masks()))
            total += reward
    return total / len(windows)


def train(env: Env) -> Weights:
    """The mean of the last generation's best weights."""
    rng = np.random.default_rng(1)
    # Waiting begins with a low score, so that the first policies keep the machine busy.
    mean, spread = np.append(np.zeros(len(FEATURES)), -20.0), np.append(np.ones(len(FEATURES)), 10.0)
    for generation in range(GENERATIONS):
        population = rng.normal(mean, spread, (POPULATION, len(mean)))
        windows = range(generation * WINDOWS, (generation + 1) * WINDOWS)
        returns = np.array([mean_return(env, weights, windows) for weights in population])
        elite = population[returns.argsort()[-ELITE:]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.05
        print(f"generation {generation}: best {METRIC} {-returns.max():.2f}, median {-np.median(returns):.2f}")
    return mean


def main() -> formic.Results:
    """Trains on the first six weeks, and gives the comparison on the others."""
    pipeline = {"queue": "fifo", "discovery": "central"}
    early = {"workload": {**LOG, "to_s": FIRST_UNSEEN_S}, "pipelines": {"agent": pipeline}}
    weights = train(Env(early, decide="task", rows=ROWS, metric=METRIC))
    print(
        "weights:", {name: round(float(weight), 2) for name, weight in zip([*FEATURES, "wait"], weights, strict=True)}
    )

    formic.gym.register("learned", policy_with(weights), decide="task", rows=ROWS)
    pipelines = {name: {**pipeline, "allocation": name} for name in ["learned", "fcfs", "first-fit", "easy-backfill"]}
    pipelines["short-jobs-first"] = {**pipeline, "queue": "shortest-first", "allocation": "first-fit"}
    later = {"name": "unseen weeks", "replications": 30, "workload": {**LOG, "from_s": FIRST_UNSEEN_S}}
    return formic.run({**later, "metrics": [METRIC, "mean_wait_s", "max_wait_s"], "pipelines": pipelines})


if __name__ == "__main__":
    print(main())
