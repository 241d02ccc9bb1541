"""Checks formic's schema with an outside validator: validate_schema.py SCHEMA REPOSITORY."""

import json
import re
import sys
from pathlib import Path

import yaml
from jsonschema import Draft7Validator

WORKLOAD = "workload: {type: synthetic, count: 1, work_mi: 1}\n"
GOOD = [
    "workload: {type: csv}\nsweep: {workload.path: [a.csv, b.csv]}",
    WORKLOAD + "name: 7\nx-a: &a {queue: fifo}\npipelines: {a: , b: *a}\nscheduler:\nsweep:",
    WORKLOAD + "resources: {id: 7, cores: {choice: [1, 2]}}\nscheduler: {batch: null}",
    WORKLOAD + "resources: {file: a.xml, split: true}\nnetwork: {type: max-min}",
    WORKLOAD + "resources: {zone: a}\nnetwork: {zones: [{id: a, zone: 7}, {id: 7}]}\nsweep: {network.zones.a.latency_s: [1]}",
]
BAD = [
    WORKLOAD + "network: {type: maxmin}",
    WORKLOAD + "network: {zones: [{id: a, bandwidth: 1}]}",
    "seed: 1",
    "workload: {type: sinthetic}",
    "workload: {type: csv, pth: a.csv}",
    "workload: {type: synthetic, count: 1, work_mi: {unifrom: [1, 2]}}",
    WORKLOAD + "sead: 1",
    WORKLOAD + "replications: 0",
    WORKLOAD + "resources: {croes: 1}",
    WORKLOAD + "resources: [{file: a.csv, cores: 1}]",
    WORKLOAD + "scheduler: {interval: 1}",
    WORKLOAD + "pipelines: {a: {alocation: mct}}",
    WORKLOAD + "pipelines: {a: {allocation: mtc}}",
    WORKLOAD + "pipelines: {a: {queue: mct}}",
    WORKLOAD + "pipelines: {a: {allocation: {type: ant-colony, alpah: 1}}}",
    WORKLOAD + "pipelines: {a: {allocation: {type: ant-colony, alpha: -1}}}",
    WORKLOAD + "sweep: {workload.cuont: [1]}",
    WORKLOAD + "sweep: {workload.count: 1}",
]


class Loader(yaml.SafeLoader):
    """Reads `1e6` as a number, as YAML 1.2 and editors do."""


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^-?[0-9.]+[eE][-+]?[0-9]+$"), list("-0123456789")
)


def main(schema_path: Path, repository: Path) -> None:
    schema = json.loads(schema_path.read_text())
    Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schema)

    # An example crate's experiment names strategies that this binary lacks.
    examples = [
        path.read_text()
        for path in (repository / "examples").rglob("*.yaml")
        if not (path.parent / "Cargo.toml").exists()
    ]
    manual = (repository / "docs/experiment-file.md").read_text()
    for text in [*GOOD, *examples, re.findall(r"```yaml\n(.*?)```", manual, re.S)[0]]:
        validator.validate(yaml.load(text, Loader))
    for text in BAD:
        assert not validator.is_valid(yaml.load(text, Loader)), f"accepted:\n{text}"


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
