"""Share a fixed list of functions among workers, and collect an outcome for every one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from backend.errors import InputError
from fuzzer.checking.examine import Outcome, own_bug, undecided
from fuzzer.workers.interrupt import stop_request
from fuzzer.workers.local import open_pool
from fuzzer.workers.pool import INTERRUPTED, POLL_SECONDS, Ended

Progress = Callable[[int, int], None]
"""Told how many functions are done, and of how many."""


@dataclass(frozen=True)
class Task:
    """Functions that are best judged together, since they are compiled together."""

    file: str
    names: Sequence[str]
    run: Callable[[Sequence[str]], Iterable[Outcome]]
    """Gives an outcome for each of the names that it is given, in order."""

    def split(self, size: int) -> list[Task]:
        starts = range(0, len(self.names), size)
        return [replace(self, names=self.names[start : start + size]) for start in starts]


def run_tasks(
    tasks: Sequence[Task], jobs: int | None = None, progress: Progress | None = None
) -> list[Outcome]:
    """The outcomes in the order of the tasks. What an interrupt cuts off is `unknown`."""
    outcomes: list[list[Outcome]] = [[] for _ in tasks]
    done, total = 0, sum(len(task.names) for task in tasks)

    def work(job: tuple[int, int]) -> Iterable[Outcome]:
        index, first = job
        return tasks[index].run(tasks[index].names[first:])

    with stop_request() as stop, closing(open_pool(work, jobs)) as pool:
        for index in range(len(tasks)):
            pool.submit((index, 0))
        while done < total and not stop.is_set():
            for (index, _), answer in pool.poll(POLL_SECONDS):
                names, own = tasks[index].names, outcomes[index]
                if len(own) == len(names):
                    continue
                done += 1
                if isinstance(answer, Outcome):
                    own.append(answer)
                    continue
                assert isinstance(answer, Ended)
                if answer.bad_input:
                    raise InputError(answer.bad_input)
                own.append(cut_short(names[len(own)], answer))
                if len(own) < len(names):
                    pool.submit((index, len(own)))
            if progress:
                progress(done, total)
    return [each for task, own in zip(tasks, outcomes, strict=True) for each in _filled(task, own)]


def cut_short(function: str, end: Ended) -> Outcome:
    """The outcome of the function that a job was on when it ended early."""
    if end.lost:
        return undecided(function, end.lost)
    return own_bug(function, end.own_bug or end.bad_input or "the compiler gave no trace")


def _filled(task: Task, outcomes: list[Outcome]) -> Iterator[Outcome]:
    missing = [undecided(name, INTERRUPTED) for name in task.names[len(outcomes) :]]
    return (replace(outcome, file=task.file) for outcome in outcomes + missing)
