"""The coordinator: it hands out jobs and counts the answers, and never runs a solver itself."""

from __future__ import annotations

import json
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from threading import Event

from backend.errors import InputError
from backend.ir.model import Function
from backend.ir.printer import print_module
from fuzzer.campaign.jobs import Batch, Drawn, Failure, Identify, Judged, Shrink, work
from fuzzer.campaign.minimize import GENERATED
from fuzzer.campaign.observer import Observer
from fuzzer.campaign.plan import Plan, Summary
from fuzzer.campaign.schedule import Schedule
from fuzzer.campaign.seen import Seen
from fuzzer.campaign.timetable import Timetable
from fuzzer.campaign.triage import Triage
from fuzzer.checking.tasks import cut_short
from fuzzer.findings import store
from fuzzer.findings.finding import Finding
from fuzzer.findings.shelf import Shelf
from fuzzer.reports.counts import passes_json
from fuzzer.workers.interrupt import stop_request
from fuzzer.workers.local import open_pool
from fuzzer.workers.pool import POLL_SECONDS, Ended, Pool

OVERRUN_SECONDS = 1.5
"""A shrink job that is this late is stopped."""


def run_campaign(plan: Plan, observer: Observer | None = None) -> Summary:
    """Fuzz to the plan's limit, or until Ctrl-C or SIGTERM."""
    observer = observer or Observer()
    with stop_request() as stop:
        campaign = _Campaign(plan, observer)
        with closing(_open_pool(plan, observer)) as pool:
            summary = campaign.run(pool, stop)
        attach_verdicts(summary)
    return summary


def attach_verdicts(summary: Summary) -> None:
    """So that `report` can tell how much was proved on the way to each finding."""
    tally = summary.tally
    run = {"seed": summary.plan.seed, "cases": tally.total, "passes": passes_json(tally.passes)}
    for entry in summary.entries:
        if entry.path and not entry.known:
            with suppress(OSError):
                store.attach(entry.path, store.RUN, json.dumps(run) + "\n")


def _open_pool(plan: Plan, observer: Observer) -> Pool:
    if plan.cluster is None:
        return open_pool(work, plan.jobs)
    from fuzzer.workers.cluster import ClusterPool

    return ClusterPool(plan.cluster, work, Identify(plan.setup), observer.notice)


@dataclass
class _Fuzzing:
    """A batch in flight."""

    job: Batch
    drawn: Drawn | None = None
    judged: int = 0


@dataclass
class _Shrinking:
    job: Shrink
    started: float
    shrunk: Finding | None = None


class _Campaign:
    def __init__(self, plan: Plan, observer: Observer) -> None:
        self._timetable = Timetable(plan.seconds)
        self._plan = plan
        self._observer = observer
        self._schedule = Schedule(plan)
        shelf = Shelf(plan.out, plan.seed, observer.unsaved, plan.setup.baseline is not None)
        self._triage = Triage(shelf)
        self._summary = Summary(plan, entries=self._triage.entries)
        self._seen = Seen()
        self._kept: dict[int, Function] = {}
        self._fuzzing: dict[int, _Fuzzing] = {}
        self._shrinking: dict[int, _Shrinking] = {}
        """Both by the id of the job."""
        if plan.save_cases:
            plan.save_cases.write_text("")  # A path that will not do should fail now.

    def run(self, pool: Pool, stop: Event) -> Summary:
        summary = self._summary
        while not stop.is_set() and self._supply(pool):
            for job, answer in self._poll(pool, stop):
                if isinstance(job, Batch):
                    self._take_from_batch(pool, self._fuzzing[id(job)], answer)
                else:
                    self._take_from_shrink(self._shrinking[id(job)], answer)
            summary.seconds = self._timetable.now
            self._observer.progress(summary)
        for shrinking in list(self._shrinking.values()):
            self._take_from_shrink(shrinking, Ended())
        summary.entries, summary.interrupted = self._triage.close(), stop.is_set()
        if self._plan.save_cases:
            functions = [self._kept[number] for number in sorted(self._kept)]
            text = print_module(functions, self._plan.setup.release)
            self._plan.save_cases.write_text(text, encoding="utf-8")
        return summary

    def _poll(self, pool: Pool, stop: Event) -> list[tuple[object, object]]:
        """A cluster that fails in mid-run ends it as an interrupt does."""
        try:
            return pool.poll(POLL_SECONDS)
        except InputError as error:
            if not self._summary.tally.total:
                raise
            self._observer.notice(str(error))
            stop.set()
            return []

    def _supply(self, pool: Pool) -> bool:
        """Stop what is late and fill the idle workers. Says whether the run goes on."""
        timetable = self._timetable
        self._stop_what_is_late(pool)
        if self._schedule.exhausted and not self._fuzzing:
            timetable.wind_down()
        while len(self._fuzzing) + len(self._shrinking) < pool.size:
            if shrink := self._next_shrink(pool.size):
                self._shrinking[id(shrink)] = _Shrinking(shrink, timetable.now)
                pool.submit(shrink)
            elif timetable.takes_cases and (batch := self._schedule.next_batch()):
                self._start(pool, _Fuzzing(batch))
            else:
                break
        cases_left = timetable.takes_cases and not self._schedule.exhausted
        return bool(cases_left or self._fuzzing or self._shrinking)

    def _stop_what_is_late(self, pool: Pool) -> None:
        timetable, limit = self._timetable, self._plan.max_findings
        enough = limit and sum(entry.finding.shrunk for entry in self._triage.entries) >= limit
        # A new finding comes before the last cases: it must be shrunk when the time is up.
        if enough or (timetable.is_nearly_up and self._triage.has_new_symptom):
            timetable.end_cases()
        while self._fuzzing and not timetable.takes_cases:
            pool.cancel(self._fuzzing.popitem()[1].job)
        for shrinking in list(self._shrinking.values()):
            if timetable.now > shrinking.started + shrinking.job.seconds + OVERRUN_SECONDS:
                pool.cancel(shrinking.job)
                self._take_from_shrink(shrinking, Ended())

    def _next_shrink(self, workers: int) -> Shrink | None:
        if (seconds := self._timetable.shrink_budget) <= 0:
            return None
        urgency = self._timetable.affordable(workers, len(self._shrinking))
        failure = self._triage.next_failure(urgency)
        return Shrink(failure, seconds) if failure else None

    def _start(self, pool: Pool, fuzzing: _Fuzzing) -> None:
        self._fuzzing[id(fuzzing.job)] = fuzzing
        pool.submit(fuzzing.job)

    def _take_from_batch(self, pool: Pool, fuzzing: _Fuzzing, answer: object) -> None:
        batch = fuzzing.job
        if isinstance(answer, Drawn):
            fuzzing.drawn = answer
            self._schedule.report(batch, answer)
        elif isinstance(answer, Judged):
            self._count(fuzzing, answer)
        elif isinstance(answer, Ended):
            del self._fuzzing[id(batch)]
            if fuzzing.drawn is None:
                self._give_up(batch, answer)
            elif fuzzing.judged < len(fuzzing.drawn.sizes):
                self._count(fuzzing, Judged(cut_short(f"f{batch.first + fuzzing.judged}", answer)))
                if fuzzing.judged < len(fuzzing.drawn.sizes):
                    self._start(pool, replace(fuzzing, job=replace(batch, resume=fuzzing.judged)))

    def _give_up(self, batch: Batch, end: Ended) -> None:
        """A batch failed before its first verdict. At the start, that is the user's settings."""
        if end.bad_input and GENERATED not in end.bad_input and not self._summary.tally.total:
            raise InputError(end.bad_input)
        self._schedule.report(batch, None)
        where = f"batch {batch.number} of seed {self._plan.seed}"
        self._summary.tally.add_own_bug(end.own_bug or end.bad_input or end.lost, where)

    def _count(self, fuzzing: _Fuzzing, judged: Judged) -> None:
        summary, drawn, index = self._summary, fuzzing.drawn, fuzzing.judged
        assert drawn is not None
        fuzzing.judged += 1
        new = self._seen.add(drawn.digests[index])
        summary.distinct += new
        summary.instructions += drawn.sizes[index]
        summary.tally.add(judged.outcome, judged.text, repeat=not new)
        if drawn.functions:
            self._kept[fuzzing.job.first + index] = drawn.functions[index]
        if judged.rough:
            self._triage.add(Failure(judged.rough, fuzzing.job, index, self._timetable.now))

    def _take_from_shrink(self, shrinking: _Shrinking, answer: object) -> None:
        if isinstance(answer, Finding):
            shrinking.shrunk = replace(answer, found=shrinking.job.failure.rough.found)
        elif isinstance(answer, Ended):
            del self._shrinking[id(shrinking.job)]
            self._timetable.charge(self._timetable.now - shrinking.started)
            failure = shrinking.job.failure
            if problem := answer.own_bug or answer.bad_input:
                self._summary.tally.add_own_bug(problem, failure.rough.case)
            if entry := self._triage.settle(failure, shrinking.shrunk):
                self._observer.found(entry)
