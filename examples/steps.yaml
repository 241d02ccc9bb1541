# Real commands that wait for each other, for `formic exec`: make two lists, sort each, and compare them.
# The column `after` of steps.csv names each command's parents. If one fails, its descendants do not run.
name: steps
resources: {id: here, cores: 2}
workload: {type: csv, path: steps.csv}
