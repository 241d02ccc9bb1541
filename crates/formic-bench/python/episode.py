"""One episode of an experiment file, always on the first valid row."""

import sys

import formic

env = formic.gym.Env(sys.argv[1], decide="task", rows=32)
env.reset(seed=0)
while not env.step(env.action_masks().argmax())[2]:
    pass
