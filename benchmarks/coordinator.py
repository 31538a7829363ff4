"""What one batch costs the coordinator of a campaign, in CPU time.

python -m benchmarks.coordinator [BATCHES] [DASK SCHEDULER ADDRESS]

One real batch is judged once, and workers then send its answers again and again. So the
coordinator is never idle, as it would be behind a few real workers.
"""

import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzzer.campaign import jobs, run
from fuzzer.campaign.observer import Observer
from fuzzer.campaign.plan import Plan, Summary
from fuzzer.campaign.schedule import Schedule


@cache
def recorded_answers() -> list[object]:
    batch = Schedule(Plan(seed=1)).next_batch()
    assert batch is not None
    return list(batch.run())


def repeat(job: jobs.Batch | jobs.Identify) -> list[object]:
    return recorded_answers() if isinstance(job, jobs.Batch) else list(job.run())


@dataclass
class Stopwatch(Observer):
    """Runs from the first verdict, which leaves start-up out."""

    started: float = 0.0

    def progress(self, summary: Summary) -> None:
        if not summary.tally.total:
            self.started = time.process_time()


def main(batches: str = "300", cluster: str | None = None) -> None:
    from benchmarks.coordinator import repeat  # By this name, Dask workers can import it.

    run.work = repeat
    with TemporaryDirectory() as out:
        size = Schedule(Plan()).size
        cases = int(batches) * size
        plan = Plan(seconds=None, cases=cases, seed=1, out=Path(out), jobs=1, cluster=cluster)
        summary = run.run_campaign(plan, stopwatch := Stopwatch())
    milliseconds = 1000 * (time.process_time() - stopwatch.started) / int(batches)
    steps = sum(counts.total() for counts in summary.tally.passes.values()) / cases
    print(f"{milliseconds:.1f} ms for a batch of {size} cases with {steps:.1f} passes each")


if __name__ == "__main__":
    main(*sys.argv[1:])
