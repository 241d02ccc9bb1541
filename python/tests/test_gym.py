"""The Gymnasium environment."""

import copy
import math
from concurrent.futures import ThreadPoolExecutor

import formic
import gymnasium
import numpy as np
import pandas as pd
import pytest
from formic.gym import COLUMNS, Env
from gymnasium.utils.env_checker import check_env

MODES = ["task", "resource"]


def first_valid(observation, mask):
    return mask.argmax()


def wilful(observation, mask):
    """Any valid action, waiting too, as a function of what is seen."""
    valid = mask.nonzero()[0]
    return valid[int(observation.astype(float).sum() * 1000) % len(valid)]


def play(env, policy, seed=0):
    """The rewards and the metrics of an episode."""
    (observation, _), rewards, is_over = env.reset(seed=seed), [], False
    while not is_over:
        mask = env.action_masks()
        assert observation in env.observation_space and mask[:-1].any()
        assert list(mask[:-1]) == list(observation[:, COLUMNS.index("fits")] == 1)
        observation, reward, is_over, is_cut, info = env.step(policy(observation, mask))
        assert not is_cut and not info["invalid_action"]
        rewards.append(reward)
    return rewards, info["metrics"]


def metrics_of(results, run=0):
    return results.runs.iloc[run].iloc[4:].dropna().to_dict()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("decide", MODES)
def test_gymnasiums_checker_passes(experiment, root, decide):
    for study in [experiment(p="mct"), root / "examples/windows.yaml"]:
        check_env(gymnasium.make("formic.gym:formic/Scheduling-v0", experiment=study, decide=decide, rows=5).unwrapped)


ONE_RESOURCE = [
    ({"cores": 8}, {}, {}),
    (
        {"cores": 8, "bandwidth_mbps": 50},
        {"input_mb": {"uniform": [0, 5]}, "estimate_factor": {"uniform": [0.5, 3]}},
        {},
    ),
    ({"nodes": 3, "cores": 4, "memory_mb": 4000}, {"memory_mb": {"choice": [500, 3000]}}, {}),
    ({"cores": 8, "mtbf_s": 100, "mttr_s": 5, "task_failure_probability": 0.1}, {}, {}),
    ({"cores": 8}, {"priority": {"choice": [0, 1]}}, {"interval_s": 2}),
]


@pytest.mark.parametrize(("resource", "fields", "scheduler"), ONE_RESOURCE)
def test_the_first_valid_row_on_one_resource_is_first_fit(experiment, resource, fields, scheduler):
    study = experiment(count=150, p="first-fit") | {"resources": resource, "scheduler": scheduler}
    study["workload"] |= {"cores": {"choice": [1, 2, 4]}, **fields}
    env, results = Env(study, rows=150), formic.run(study)
    for replication in range(3):
        agents, first_fits = play(env, first_valid, replication)[1], metrics_of(results, replication)
        if "mtbf_s" in resource:
            # After an outage, each task that is looked at is looked up anew, and the agent is shown more of them.
            assert agents["lookups"] >= first_fits["lookups"]
            agents |= {name: first_fits[name] for name in ["lookups", "messages", "busiest_node_share"]}
        assert agents == first_fits


def test_that_holds_on_a_window_of_a_real_log(data):
    workload = {"type": "swf", "path": data / "swf/KTH-SP2.swf", "window_s": 2_000_000}
    study = {"workload": workload, "pipelines": {"p": {"allocation": "first-fit"}}}
    assert play(Env(study, rows=500), first_valid, seed=3)[1] == metrics_of(formic.run(study), 3)


@pytest.mark.parametrize("scheduler", [{}, {"backlog": 1}, {"interval_s": 1, "batch": 3}])
@pytest.mark.parametrize("decide", MODES)
def test_a_registered_policy_repeats_its_episodes(experiment, decide, scheduler):
    formic.gym.register("wilful", wilful, decide, rows=3)
    study = experiment(p="wilful") | {"scheduler": scheduler}
    study["resources"] |= {"mtbf_s": 50, "mttr_s": 5, "bandwidth_mbps": 100}
    study["workload"]["input_mb"] = 2
    env, results = Env(study, decide, rows=3), formic.run(study, audit=True)
    for replication in range(3):
        assert play(env, wilful, replication)[1] == metrics_of(results, replication)


@pytest.mark.parametrize("decide", MODES)
def test_a_registered_policy_keeps_the_contract(decide):
    formic.gym.register("wilful", wilful, decide, rows=3)
    formic.check("wilful", cases=60, huge_rounds=False)


@pytest.mark.parametrize(
    ("metric", "sign", "is_dense"),
    [
        *(
            (name, -1, True)
            for name in ["mean_flow_s", "mean_wait_s", "max_wait_s", "mean_bounded_slowdown", "makespan_s"]
        ),
        ("p95_flow_s", -1, False),
        ("utilization", 1, False),
    ],
)
def test_rewards_add_up_to_the_metric(experiment, metric, sign, is_dense):
    rewards, metrics = play(Env(experiment(p="mct") | {"warmup_s": 5}, metric=metric), wilful)
    assert sum(rewards) == pytest.approx(sign * metrics[metric], rel=1e-12)
    assert any(rewards[:-1]) == is_dense


def test_an_episode_worked_by_hand():
    resources = pd.DataFrame({"id": ["slow", "fast"], "cores": [4, 2], "mips": [1000, 4000], "price": [0, 3]})
    tasks = pd.DataFrame({"id": ["a", "b"], "work_mi": [8000, 4000], "cores": 2, "deadline_s": [1, None]})
    env = Env({"resources": resources, "workload": tasks}, "resource", rows=3)
    observation, _ = env.reset(seed=0)
    assert env.pairs() == [("a", "slow"), ("a", "fast")]
    assert list(env.action_masks()) == [True, True, False, False]
    slow = dict(zip(COLUMNS, observation[0], strict=True))
    logs = {"cores": 2, "run_s": 8, "finish_s": 8, "waiting": 2}
    expected = {"present": 1, "fits": 1, "share": 0.5, "free_share": 1, "slack_s": -math.log(8)}
    assert slow == pytest.approx(dict.fromkeys(COLUMNS, 0) | expected | {key: math.log1p(logs[key]) for key in logs})
    assert not observation[2].any()

    env.step(1)
    assert list(env.action_masks()) == [True, False, False, True]
    # Waiting lasts until `a` ends, and brings its half of the mean flow.
    assert env.step(3)[1:3] == (-1, False) and env.now() == 2
    _, reward, is_over, _, info = env.step(3)
    assert (reward, is_over, info["invalid_action"], info["metrics"]["makespan_s"]) == (-3, True, True, 6)
    with pytest.raises(RuntimeError, match="call `reset`"):
        env.step(0)


def test_hidden_facts_change_no_observation():
    def opening(work_mi, actual_speed, later):
        tasks = pd.DataFrame({"submit_s": [0, 0, *later], "work_mi": work_mi, "estimate_mi": 5000})
        env = Env({"resources": {"cores": 2, "actual_speed": actual_speed}, "workload": tasks}, rows=4)
        return [env.reset(seed=0)[0], env.action_masks(), env.step(0)[0], env.action_masks()]

    for one, other in zip(opening(5000, 1, []), opening(9000, 0.5, [1, 2]), strict=True):
        assert np.array_equal(one, other)


def test_a_free_resource_is_shown_when_there_are_more_candidates_than_rows():
    study = {"resources": {"count": 5}, "workload": {"type": "synthetic", "count": 5, "work_mi": 1000}}
    assert play(Env(study, "resource", rows=2), first_valid)[1]["makespan_s"] == 1


def test_seeds_pick_windows_and_replications(root, experiment):
    log = Env(root / "examples/windows.yaml")
    count = len(log.replications)
    assert [log.reset(seed=seed)[1]["replication"] for seed in (2, count + 2)] == [2, 2]
    assert {log.reset()[1]["replication"] for _ in range(200)} == set(range(count))
    held_out = Env(experiment(p="mct"), replications=[7, 9])
    assert play(held_out, first_valid, 1) == play(Env(experiment(p="mct")), first_valid, 9)
    with pytest.raises(formic.InputError, match="`replications` must be"):
        Env(root / "examples/windows.yaml", replications=range(count + 1))


def test_a_copy_starts_afresh_and_another_thread_is_refused(experiment):
    env = Env(experiment(p="mct"), "resource", rows=2, metric="makespan_s")
    assert play(copy.deepcopy(env), wilful) == play(env, wilful)
    with ThreadPoolExecutor() as pool, pytest.raises(RuntimeError, match="thread that made it"):
        pool.submit(env.reset).result()


def test_bad_settings_and_actions_are_refused(experiment):
    for settings, message in [
        ({"decide": "job"}, "`decide` must be"),
        ({"rows": 0}, "`rows` must be"),
        ({"metric": "mean_flow"}, "did you mean `mean_flow_s`"),
        ({"pipeline": "q"}, "no pipeline `q`"),
    ]:
        with pytest.raises(formic.InputError, match=message):
            Env(experiment(p="mct"), **settings)
    env = Env(experiment(p="mct"), rows=2, metric="energy_kwh")
    env.reset()
    with pytest.raises(ValueError, match="from 0 to 2"):
        env.step(3)
    with pytest.raises(formic.InputError, match="has no `energy_kwh`"):
        play(env, first_valid)
