"""The largest process of a long campaign, minute by minute.

python -m benchmarks.memory SECONDS [OPTIONS OF FUZZ]
"""

import subprocess
import sys
from contextlib import suppress

import psutil

from benchmarks.timing import PASSPROOF

SAMPLES_A_MINUTE = 30


def largest_megabytes(run: psutil.Process) -> int:
    sizes = [0]
    for process in (run, *run.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)
    return max(sizes) >> 20


def main(seconds: str, *options: str) -> None:
    run = psutil.Popen([PASSPROOF, "fuzz", "--time", seconds, *options], stderr=subprocess.DEVNULL)
    sizes = []
    while run.poll() is None:
        sizes.append(largest_megabytes(run))
        with suppress(psutil.TimeoutExpired):
            run.wait(60 / SAMPLES_A_MINUTE)
    starts = range(0, len(sizes), SAMPLES_A_MINUTE)
    print("Peak MB by minute:", *[max(sizes[at : at + SAMPLES_A_MINUTE]) for at in starts])


if __name__ == "__main__":
    main(*sys.argv[1:])
