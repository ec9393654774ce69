"""`scalegate tune` beside one `simulate`, on two weeks of 30 s samples.

Each figure is the CPU time of a whole process. `simulate` runs the cheapest kind of policy, a plain Buffer,
at its best of three runs. `tune` runs once, and also compares with that Buffer.
"""

import math
import random
import tempfile
from pathlib import Path

from benchmarks.check import EXAMPLES, cpu_seconds
from benchmarks.figures import Figure

SAMPLES = 14 * 2880


def two_weeks():
    dice, noise = random.Random(1), 0.0
    yield "Time,allocated\n"
    for step in range(SAMPLES + 1):
        level, noise = 250 - 150 * math.cos(step / 2880 * 2 * math.pi), 0.9 * noise + dice.gauss(0, 0.4)
        yield f"{step * 30},{round(level + noise * math.sqrt(level))}\n"


def tune(_):
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.csv")
        trace.write_text("".join(two_weeks()))
        arguments = EXAMPLES / "simulate" / "plain-buffer.yaml", "--trace", trace, "--startup", "90s"
        once = min(
            cpu_seconds("-m", "scalegate", "simulate", *arguments, expect="plain-buffer") for _ in range(3)
        )
        tuned = cpu_seconds("-m", "scalegate", "tune", *arguments, expect="kind: FleetPolicy")
    yield Figure("`tune` on two weeks of 30 s samples", tuned, "one `simulate`", once, 20, "s")


ROWS = (tune,)
