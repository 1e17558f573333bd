"""The process of one call: `python -m benchmarks.call NAME N` prints its seconds and CPU seconds."""

import sys

from benchmarks.cases import Call, Scene
from benchmarks.harness import time_call
from benchmarks.tables import CASES

name, n = sys.argv[1:]
[case] = (each for each in CASES if isinstance(each, Call) and each.name == name)
with Scene(int(n)) as scene:
    timing = time_call(case.prepare(scene))
print(timing.seconds, timing.cpu_seconds)
