"""`formic.run` of an experiment file into a folder. Prints the CPU seconds of the call."""

import sys
import time

import formic

began_s = time.process_time()
formic.run(sys.argv[1], out=sys.argv[2], threads=1)
print(time.process_time() - began_s)
