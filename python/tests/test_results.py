"""Data frames, in and out."""

import gc
import io
from pathlib import Path

import formic
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings(f"ignore:The 'float_precision':DeprecationWarning:{__name__}")


def test_each_frame_is_what_pandas_reads_from_the_folder(root):
    results = formic.run(root / "examples/windows.yaml", out="out", tasks=True, batsim=True)
    run = results.runs.run[0]
    for one in (results, formic.load("out")):
        frames = {
            name: getattr(one, name) for name in ["runs", "summary", "comparisons", "groups", "recorded", "timings"]
        }
        for name, frame in (frames | {f"tasks/{run}": one.tasks(run), f"jobs/{run}": one.jobs(run)}).items():
            pd.testing.assert_frame_equal(frame, pd.read_csv(f"out/{name}.csv", float_precision="round_trip"), obj=name)
        assert one.ranks.empty
        assert one.report() == Path("out/report.html").read_text()


def test_results_without_a_folder_are_those_of_the_command(root, command):
    path = root / "examples/instances.yaml"
    printed = command("run", path, "--out", "out", "--seed", "5").stdout
    results = formic.run(path, seed=5)
    assert f"{results}\n" == printed and results.path is None
    for name in ["runs", "ranks", "rank_tests"]:
        pd.testing.assert_frame_equal(
            getattr(results, name), pd.read_csv(f"out/{name}.csv", float_precision="round_trip")
        )
    assert results.format("csv") == Path("out/summary.csv").read_text()
    assert list(Path().iterdir()) == [Path("out")]


def test_names_stay_text(experiment):
    names = ["NA", "=1+1", "007", "<script>$x$"]
    study = experiment(**dict.fromkeys(names, "mct"))
    study["sweep"] = {"workload.count": {"1.1": 5, "1.10": 6}}
    results = formic.run(study)
    assert list(results.runs.pipeline.unique()) == names
    assert list(results.summary["workload.count"].unique()) == ["1.1", "1.10"]
    assert "<script>" not in results._repr_html_() and "<table" in results._repr_html_()


def test_a_temporary_folder_goes_with_its_results(experiment):
    results = formic.run(experiment(p="mct"), tasks=True)
    path = results.path
    assert len(results.tasks("s0-p-r2")) == 60
    del results
    gc.collect()
    assert not path.exists()


def test_results_never_show_the_tables_of_later_ones(experiment):
    earlier = formic.run(experiment(p="mct"), out="out", tasks=True)
    formic.run(experiment(count=5, p="mct"), out="out", tasks=True, force=True)
    assert list(earlier.runs.tasks) == [60] * 3
    with pytest.raises(formic.InputError, match="other results since"):
        earlier.tasks("s0-p-r0")


def test_what_is_not_there_is_named(experiment):
    results = formic.run(experiment(p="mct"))
    for call, message in [
        (lambda: results.tasks("s0-p-r0"), "tasks=True"),
        (lambda: results.tasks("../runs"), "there is no run"),
        (lambda: results.format("latx"), "did you mean `latex`"),
        (lambda: formic.load("nowhere"), "does not exist"),
    ]:
        with pytest.raises(formic.InputError, match=message):
            call()


def test_shards_merge_into_the_whole(experiment, files):
    study = experiment(a="mct", b="random")
    shards = [formic.run(study, out=f"shard-{index}", shard=f"{index}/2") for index in range(2)]
    with pytest.raises(formic.InputError, match="formic.merge"):
        _ = shards[0].summary
    formic.merge([shard.path for shard in shards], out="merged")
    formic.run(study, out="whole")
    assert files("merged") == files("whole")


def test_a_folder_of_the_first_release_opens(root):
    folder = next(path.parent for path in sorted((root / "tests").rglob("comparisons.csv")))
    before, now = pd.read_csv(folder / "runs.csv", float_precision="round_trip"), formic.load(folder).runs
    pd.testing.assert_frame_equal(now[before.columns], before)


def test_frames_give_the_results_of_their_csv_files(command, files):
    rng = np.random.default_rng(1)
    resources = pd.DataFrame({"cores": [1, 4], "mips": [1234.5, 1e3 / 3]}, index=pd.Index(["a", "b,c"], name="id"))
    tasks = pd.DataFrame({"submit_s": rng.uniform(0, 50, 40), "work_mi": rng.uniform(1e3, 1e4, 40), "cores": 1.0})
    tasks.loc[3, "cores"] = np.nan
    study = {"resources": resources, "workload": tasks, "pipelines": {"p": {"allocation": "mct"}}}
    results = formic.run(study, out="frames", tasks=True)
    schedule = results.tasks("s0-p-r0").set_index("task").sort_index()
    assert list(schedule.work_mi) == list(tasks.work_mi) and set(schedule.resource) == {"a", "b,c"}

    assert formic.run(study, out="frames", tasks=True).fingerprint == results.fingerprint
    command("run", "frames/rerun.yaml", "--out", "again", "--tasks")
    assert files("again")["runs.csv"] == files("frames")["runs.csv"]
    with pytest.raises(formic.InputError, match="other settings"):
        formic.run({**study, "workload": tasks.head(39)}, out="frames")


def test_a_workflow_from_frames_takes_the_time_worked_by_hand():
    tasks = pd.DataFrame({"id": ["a", "b", "c"], "work_mi": [1000, 2000, 3000], "after": [[], None, ["a", "b"]]})
    study = {"resources": {"count": np.int64(2)}, "workload": tasks, "pipelines": {"p": {"allocation": "heft"}}}
    assert formic.run(study).runs.makespan_s[0] == 5
    edges = pd.read_csv(io.StringIO("from,to\na,b\nb,c\n"))
    study["workload"] = {"type": "csv", "path": tasks.drop(columns="after"), "edges": edges}
    assert formic.run(study).runs.makespan_s[0] == 6


def test_an_index_keeps_ids_through_sorting_and_frames_can_be_swept():
    tasks = pd.DataFrame({"work_mi": [5000, 1000, 4000], "after": [[], [], [0]]})
    resources = pd.DataFrame({"mips": [1000, 1000]}, index=["left", "right"])
    study = {"resources": resources, "pipelines": {"p": {"allocation": "heft"}}}
    results = formic.run(study | {"sweep": {"workload": [tasks, tasks.sort_values("work_mi")]}}, tasks=True)
    assert list(results.runs.makespan_s) == [9, 9] and list(results.runs.scenario) == ["workload=0", "workload=1"]
    assert set(results.tasks("s1-p-r0").resource) == {"left", "right"}
    for frame, message in [
        (pd.concat([tasks, tasks]), "ambiguous"),
        (pd.concat({"a": tasks}), "ambiguous"),
        (tasks.assign(after=[[], [], ["0 1"]]), "cannot hold the id"),
        (pd.DataFrame({"work_mi": [1, None]}), "row without any value"),
    ]:
        with pytest.raises(formic.InputError, match=message):
            formic.run(study | {"workload": frame})


def test_a_bad_cell_in_a_frame_is_named():
    with pytest.raises(formic.InputError, match=r"(?s)\.csv:3.*work_mi"):
        formic.run({"resources": {"count": 1}, "workload": pd.DataFrame({"work_mi": [1, -1]})})
