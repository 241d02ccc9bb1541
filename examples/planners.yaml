# One workflow under several planners, and under `mct`, which takes each task when it is ready.
# Each replication draws another graph. To use a recorded one, write `workload: {type: workflow, path: FILE}`.
name: planners
replications: 10
resources:
  - {id: fast, count: 2, mips: 3000, bandwidth_mbps: 100}
  - {id: slow, count: 6, mips: 1000, bandwidth_mbps: 100}
network: {type: ideal}    # the model of the papers: transfers do not slow each other down
workload:
  type: layered
  count: 96
  width: 8
  density: 0.25
  work_mi: {uniform: [2000, 40000]}
  ccr: 1                  # an edge takes as long as a task, on average
pipelines:
  heft: {allocation: heft}
  cpop: {allocation: cpop}
  peft: {allocation: peft}
  dls: {allocation: dls}
  workflow-search: {allocation: {type: workflow-search, effort: 0.1}}
  mct: {allocation: mct}
