"""One night: replay what is saved, then give each campaign its share of the time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from threading import Event

from backend.errors import InputError
from backend.ir.listing import ModuleText
from fuzzer.campaign.observer import Observer
from fuzzer.campaign.plan import Entry, Summary
from fuzzer.campaign.reduction import reduce_function
from fuzzer.campaign.run import attach_verdicts, run_campaign
from fuzzer.campaign.schedule import Schedule
from fuzzer.findings import store
from fuzzer.findings.finding import FUNCTION
from fuzzer.nightly.config import Campaign, Config
from fuzzer.nightly.ledger import Ledger
from fuzzer.nightly.replaying import replay_saved
from fuzzer.workers.interrupt import stop_request
from smt.verdict import Status

FINISHING_SECONDS = 20.0
"""For each finding that a campaign left rough. With no cause, a known bug would look new."""


@dataclass
class Run:
    name: str
    compiler: str
    summary: Summary
    error: str = ""
    """Why the campaign could not run."""


@dataclass
class Night:
    seed: int
    ledger: Ledger
    runs: list[Run] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False

    @property
    def passes(self) -> dict[str, Counter[Status]]:
        merged: dict[str, Counter[Status]] = {}
        for run in self.runs:
            for name, counts in run.summary.tally.passes.items():
                merged.setdefault(name, Counter()).update(counts)
        return merged


def run_night(
    config: Config, seed: int, observer: Observer, jobs: int | None, cluster: str | None
) -> Night:
    started = time.monotonic()
    with stop_request() as stop:
        for campaign in config.campaigns:
            with _naming(campaign):  # A missing compiler should fail now, not in the small hours.
                Schedule(campaign.plan)
        observer.notice(f"tonight's seed is {seed}. Replaying the findings in {config.out}")
        setups = [campaign.plan.setup for campaign in config.campaigns]
        night = Night(seed, replay_saved(config.out, setups, jobs))
        for index, campaign in enumerate(config.campaigns):
            if stop.is_set():
                break
            seconds = _allowance(config, index, time.monotonic() - started)
            plan = replace(campaign.plan, seconds=seconds, seed=seed + index, out=config.out)
            campaign = replace(campaign, plan=replace(plan, jobs=jobs, cluster=cluster))
            night.runs.append(_run(campaign, night.ledger, observer, stop))
        night.seconds, night.interrupted = time.monotonic() - started, stop.is_set()
    return night


@contextmanager
def _naming(campaign: Campaign) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"campaign `{campaign.name}`: {error}") from None


def _allowance(config: Config, index: int, spent: float) -> float:
    """A campaign's share of the time that is left, but at least half of what it was promised."""
    shares = [campaign.share for campaign in config.campaigns]
    of_the_rest = (config.seconds - spent) / sum(shares[index:])
    return shares[index] * max(of_the_rest, config.seconds / sum(shares) / 2)


def _run(campaign: Campaign, ledger: Ledger, observer: Observer, stop: Event) -> Run:
    plan = campaign.plan
    compiler = plan.setup.compiler.identity.title
    observer.notice(f"campaign `{campaign.name}` on {compiler}, for {plan.seconds:.0f} s")
    try:
        summary = run_campaign(plan, observer)
    except InputError as error:
        return Run(campaign.name, compiler, Summary(plan), str(error))
    earlier = {item.path for item in ledger.items}
    for entry in summary.entries:
        if not (entry.finding.shrunk or entry.path in earlier or stop.is_set()):
            _finish(entry, summary)
    attach_verdicts(summary)
    for entry in summary.entries:
        item = ledger.add_found(entry.finding, entry.path, entry.hits, campaign.name)
        if entry.path and item.path and not entry.known and entry.path not in (item.path, *earlier):
            store.discard(entry.path)  # Each night's build would add one more copy of the bug.
    return Run(campaign.name, compiler, summary)


def _finish(entry: Entry, summary: Summary) -> None:
    """Shrink a rough finding. If that fails, it stays as it is."""
    plan, rough = summary.plan, entry.finding
    with suppress(InputError, OSError):
        module = ModuleText(rough.case)
        small = reduce_function(
            plan.setup, module, FUNCTION, rough.blame, FINISHING_SECONDS, plan.jobs
        )
        entry.finding = replace(small, seed=plan.seed, hits=entry.hits, found=rough.found)
        stale, path = entry.path, store.path_of(plan.out, entry.finding)
        entry.known = path != stale and path.exists()
        entry.path = path if entry.known else store.save(plan.out, entry.finding)
        if stale and stale != path:
            store.discard(stale)
