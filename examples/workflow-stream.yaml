# A stream of workflows on an unreliable grid, with estimates that are off.
# Planners plan again after each failure and outage; the others take each task when it is ready.
# Look at mean_workflow_s, since the makespans differ little. Planning ahead gains little here: the three planners
# are within 7% of `mct`, on either side of it.
name: workflow-stream
replications: 10
resources:
  - {id: steady, count: 4, cores: 2, mips: 1000, bandwidth_mbps: 200}
  - {id: flaky, count: 2, cores: 2, mips: 1500, bandwidth_mbps: 200, task_failure_probability: 0.2}
  - {id: desktop, count: 4, mips: 2000, bandwidth_mbps: 100, mtbf_s: 600, mttr_s: 60}
workload:
  type: layered
  count: 30
  width: 5
  density: 0.4
  work_mi: {uniform: [2000, 20000]}
  ccr: 0.3
  copies: 40
  interarrival_s: {exponential: 40}
  estimate_factor: {uniform: [0.7, 1.3]}
pipelines:
  heft: {allocation: heft}
  peft: {allocation: peft}
  workflow-search: {allocation: {type: workflow-search, effort: 0.1}}
  mct: {allocation: mct}
  ant-colony: {}
