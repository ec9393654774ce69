"""Writes synthetic-day.csv: `python make_trace.py > synthetic-day.csv`.

The trace is synthetic. It is a day with a lunchtime and an evening peak, sampled every 30 seconds, plus
noise that lingers for a few minutes and grows with the load.
"""

import math
import random
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 6, tzinfo=UTC)


def typical(hour: float) -> float:
    def peak(at: float, width: float) -> float:
        return sum(math.exp(-(((hour - at + shift) / width) ** 2)) for shift in (-24, 0, 24))

    return 25 + 55 * peak(13, 2.2) + 175 * peak(20, 2.8)


def main(seed: int = 1) -> None:
    dice, noise = random.Random(seed), 0.0
    print('"Time","Allocated game servers (synthetic)"')
    for step in range(24 * 120 + 1):
        level = typical(step / 120)
        noise = 0.85 * noise + dice.gauss(0, 0.4)
        demand = max(round(level + noise * math.sqrt(level)), 0)
        print(f"{START + timedelta(seconds=30 * step):%Y-%m-%d %H:%M:%S},{demand}")


if __name__ == "__main__":
    main()
