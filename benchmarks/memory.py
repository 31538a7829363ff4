"""The memory of a long campaign, minute by minute.

python -m benchmarks.memory SECONDS [OPTIONS OF FUZZ]
"""

import subprocess
import sys
from contextlib import suppress

import psutil

from benchmarks.timing import PASSPROOF

SAMPLES_A_MINUTE = 30


def largest_megabytes(processes: list[psutil.Process]) -> int:
    sizes = [0]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)
    return max(sizes) >> 20


def main(seconds: str, *options: str) -> None:
    run = psutil.Popen([PASSPROOF, "fuzz", "--time", seconds, *options], stderr=subprocess.DEVNULL)
    coordinator, workers = [], []
    while run.poll() is None:
        coordinator.append(largest_megabytes([run]))
        workers.append(largest_megabytes(run.children(recursive=True)))
        with suppress(psutil.TimeoutExpired):
            run.wait(60 / SAMPLES_A_MINUTE)
    for name, sizes in (("Coordinator", coordinator), ("Workers and compilers", workers)):
        starts = range(0, len(sizes), SAMPLES_A_MINUTE)
        peaks = [max(sizes[at : at + SAMPLES_A_MINUTE]) for at in starts]
        print(f"{name}, peak MB by minute:", *peaks)


if __name__ == "__main__":
    main(*sys.argv[1:])
