"""One bug, one finding: group failures by cause, and choose which are worth shrinking."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzzer.campaign.jobs import Failure
from fuzzer.campaign.plan import Entry
from fuzzer.findings.causes import explains, same_cause
from fuzzer.findings.finding import Finding, Standing, symptom_of
from fuzzer.findings.shelf import Shelf

WAITING_LIMIT = 24
"""Unexplained failures that are kept for each symptom. The rest are only counted."""
UNEXPLAINED_SHARE = 0.4
REPEAT_SHARE = 0.1
"""How much of a run may go into shrinking what no finding explains, and into checking that
suspected repeats are repeats. The first failure with a new symptom is always shrunk."""

Symptom = tuple[str, str, str, Standing]


def _symptom(finding: Finding) -> Symptom:
    return *symptom_of(finding.blame), finding.standing


@dataclass
class _Group:
    """The failures that share a symptom."""

    entry: Entry
    """Takes the hits of the failures that are never explained."""
    first: Failure | None
    waiting: list[Failure] = field(default_factory=list)
    suspected: tuple[Failure, Entry] | None = None
    """The latest failure that looked like a repeat."""
    unsorted: int = 0
    """Failures that no entry has counted yet."""


class Triage:
    def __init__(self, shelf: Shelf) -> None:
        self.entries: list[Entry] = []
        self._shelf = shelf
        self._groups: dict[Symptom, _Group] = {}
        self._effort: Counter[Symptom] = Counter()
        self._counted_in: dict[int, Entry] = {}
        """The entry that has counted each failure that is being shrunk, by the failure's id."""

    @property
    def has_new_symptom(self) -> bool:
        return any(group.first for group in self._groups.values())

    @property
    def attempts(self) -> int:
        return self._effort.total()

    def add(self, failure: Failure) -> None:
        """Count a failure. The first with its symptom is saved at once, rough as it is."""
        symptom = _symptom(failure.rough)
        if (group := self._groups.get(symptom)) is None:
            entry = Entry(failure.rough, failure.seconds, self._shelf.put(failure.rough), hits=1)
            self.entries.append(entry)
            self._groups[symptom] = _Group(entry, failure)
        else:
            group.unsorted += 1
            self._sort(group, failure)

    def _sort(self, group: _Group, failure: Failure) -> None:
        for entry in self.entries:
            if any(explains(form, failure.rough) for form in entry.forms):
                entry.hits += 1
                group.unsorted -= 1
                group.suspected = failure, entry
                return
        group.waiting.append(failure)
        group.waiting.sort(key=lambda each: each.rough.instructions)
        del group.waiting[WAITING_LIMIT:]

    def next_failure(self, share: float) -> Failure | None:
        """What to shrink next, given the share of the run that shrinking has taken so far."""
        groups = [self._groups[each] for each in sorted(self._groups, key=self._effort.__getitem__)]
        for group in groups:
            if failure := group.first:
                group.first = None
                return self._started(failure, group.entry)
        for group in groups:
            if group.waiting and share < UNEXPLAINED_SHARE:
                return self._started(group.waiting.pop(0), None)
        for group in groups:
            if group.suspected and share < REPEAT_SHARE:
                (failure, entry), group.suspected = group.suspected, None
                return self._started(failure, entry)
        return None

    def _started(self, failure: Failure, counted_in: Entry | None) -> Failure:
        self._effort[_symptom(failure.rough)] += 1
        if counted_in:
            self._counted_in[id(failure)] = counted_in
        return failure

    def settle(self, failure: Failure, shrunk: Finding | None) -> Entry | None:
        """Take what shrinking made of a failure. Gives the entry, if its cause is new."""
        counted_in = self._counted_in.pop(id(failure), None)
        if shrunk is None:
            return None
        news = not any(same_cause(entry.finding, shrunk) for entry in self.entries)
        entry = self._enter(shrunk, failure.seconds)
        entry.hits += 1
        if counted_in is None:
            self._groups[_symptom(failure.rough)].unsorted -= 1
        else:
            counted_in.hits -= 1
            if counted_in.finding is failure.rough:
                self._merge(counted_in, into=entry)
        for group in self._groups.values():
            waiting, group.waiting = group.waiting, []
            for each in waiting:
                self._sort(group, each)
        return entry if news else None

    def close(self) -> list[Entry]:
        """Count what is left, and bring the records up to date."""
        for group in self._groups.values():
            group.entry.hits += group.unsorted
            group.unsorted = 0
        for entry in self.entries:
            if not entry.known:
                entry.finding = replace(entry.finding, hits=entry.hits)
                entry.path = self._shelf.put(entry.finding) or entry.path
        return sorted(self.entries, key=lambda entry: entry.seconds)

    def _enter(self, shrunk: Finding, seconds: float) -> Entry:
        """The entry for a cause, which holds the best case of it."""
        entry = next((each for each in self.entries if same_cause(each.finding, shrunk)), None)
        if entry is None:
            path, finding = self._shelf.earlier(shrunk) or (None, shrunk)
            entry = Entry(finding, seconds, path or self._shelf.put(shrunk), known=bool(path))
            self.entries.append(entry)
        elif _is_better(shrunk, entry):
            stale, entry.finding = entry.path, replace(shrunk, found=entry.finding.found)
            entry.path, entry.known = self._shelf.put(entry.finding), False
            self._release(stale)
        entry.seconds = min(entry.seconds, seconds)
        if not any(explains(form, shrunk) for form in entry.forms):
            entry.forms.append(shrunk)
        return entry

    def _merge(self, entry: Entry, into: Entry) -> None:
        self.entries.remove(entry)
        into.hits += entry.hits
        self._release(entry.path)
        for group in self._groups.values():
            if group.entry is entry:
                group.entry = into

    def _release(self, path: Path | None) -> None:
        if path and all(entry.path not in (path, None) for entry in self.entries):
            self._shelf.remove(path)


def _is_better(shrunk: Finding, entry: Entry) -> bool:
    """An earlier run's finding stays in its place, unless the new one matters more."""
    held = entry.finding
    if shrunk.standing != held.standing:
        return shrunk.standing > held.standing
    return shrunk.instructions < held.instructions and not entry.known
