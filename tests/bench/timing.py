"""Runs a command, and measures it."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    wall: float  # seconds
    cpu: float  # user and system, with its children
    megabytes: float  # the peak resident size of its largest process

    def __str__(self) -> str:
        return f"{self.wall:8.3f} s wall {self.cpu:8.3f} s CPU {self.megabytes:6.1f} MB"


def measure(command: Command, stdin: Path | None = None, exits: Sequence[int] = (0,)) -> Cost:
    # A process inherits its parent's peak size, so a small program has to start it.
    with tempfile.NamedTemporaryFile("r") as peak, open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "--quiet", "--format", "%M", "--output", peak.name, *command]
        process = subprocess.Popen(timed, stdin=source, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exits:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    wall, cpu = statistics.median(cost.wall for cost in costs), statistics.median(cost.cpu for cost in costs)
    return Cost(wall, cpu, max(cost.megabytes for cost in costs))


class Targets:
    def __init__(self) -> None:
        self.missed = 0

    def check(self, met: bool, text: str) -> None:
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {text}", flush=True)
