"""Timing and weighing, the same for fastlp and its rivals."""

import os
import subprocess
import sys
import time
from pathlib import Path

THREADS = int(os.environ.get("FASTLP_BENCH_THREADS", len(os.sched_getaffinity(0))))


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def rounds_for(seconds, budget):
    return int(min(max(budget / seconds, 2), 200))


def best_time(call, budget=1.0):
    """The least time of the calls that fit `budget` seconds, and the result. A call of many seconds is made once."""
    first, result = timed(call)
    repeats = rounds_for(first, budget) if first < 5 else 0
    return min([first, *(timed(call)[0] for _ in range(repeats))]), result


def in_new_process(code):
    """Run Python code. Returns what it printed, and its peak memory in megabytes."""
    code += "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    root = Path(__file__).parent.parent
    *lines, kilobytes = subprocess.check_output(
        [sys.executable, "-c", code], text=True, cwd=root
    ).splitlines()
    return lines, int(kilobytes) * 1024 / 1e6
