"""Time and peak memory of a command in a process of its own."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

IROSTEREO = [sys.executable, "-m", "irostereo"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str


def run(*command: object) -> Cost:
    """Run `command` to its end. A child inherits its parent's peak of memory, so call this from a small process."""
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, gigabytes, output)
