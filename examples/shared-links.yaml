# The ranking of planners changes once links are shared.
# The list rules plan for the `ideal` network whichever it is, and `workflow-search` for the one that it runs on.
# `mct` has the longest makespan on the first network, and a shorter one than every list rule on the second.
name: shared-links
replications: 10
resources:
  - {id: fast, count: 2, mips: 3000, bandwidth_mbps: 100}
  - {id: slow, count: 6, mips: 1000, bandwidth_mbps: 100}
network: {type: ideal}
workload: {type: layered, count: 96, width: 8, density: 0.25, work_mi: {uniform: [2000, 40000]}, ccr: 1}
pipelines:
  heft: {allocation: heft}
  cpop: {allocation: cpop}
  peft: {allocation: peft}
  dls: {allocation: dls}
  workflow-search: {allocation: {type: workflow-search, effort: 0.1}}
  mct: {allocation: mct}
sweep:
  network.type: [ideal, max-min]
