"""One bug, one finding: group failures by cause, and choose which are worth shrinking."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzzer.campaign.jobs import Failure
from fuzzer.campaign.plan import Entry
from fuzzer.campaign.timetable import Urgency
from fuzzer.findings.causes import covers, explains, same_cause
from fuzzer.findings.finding import Finding, Standing, Symptom, symptom_of
from fuzzer.findings.shelf import Shelf
from smt.verdict import Status

WAITING_LIMIT = 24
"""Unexplained failures that are kept for each symptom. The rest are only counted."""

_Key = tuple[Symptom, Standing]


def _key(finding: Finding) -> _Key:
    return symptom_of(finding.blame), finding.standing


@dataclass
class _Group:
    """The failures that share a symptom and a standing."""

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
        self._groups: dict[_Key, _Group] = {}
        self._effort: Counter[_Key] = Counter()

    @property
    def has_new_symptom(self) -> bool:
        return any(group.first for group in self._groups.values())

    def add(self, failure: Failure) -> None:
        """Count a failure. The first with its symptom is saved at once, rough as it is."""
        key = _key(failure.rough)
        if (group := self._groups.get(key)) is None:
            entry = Entry(failure.rough, failure.seconds, self._shelf.put(failure.rough), hits=1)
            self.entries.append(entry)
            self._groups[key] = _Group(entry, failure)
            if failure.rough.kind == Status.CRASHED:
                entry.forms.append(failure.rough)  # Its message tells a repeat, shrunk or not.
        else:
            group.unsorted += 1
            self._sort(group, failure)

    def _best_fit(self, fits: Callable[[Finding, Finding], bool], finding: Finding) -> Entry | None:
        """Of the entries that fit a finding, the one with the most particular case."""
        forms = [(form, entry) for entry in self.entries for form in entry.forms]
        fitting = [(form, entry) for form, entry in forms if fits(form, finding)]
        return max(fitting, key=lambda each: len(each[0].outline))[1] if fitting else None

    def _sort(self, group: _Group, failure: Failure) -> None:
        if entry := self._best_fit(explains, failure.rough):
            entry.hits += 1
            group.unsorted -= 1
            group.suspected = failure, entry
        else:
            group.waiting.append(failure)
            group.waiting.sort(key=lambda each: each.rough.instructions)
            del group.waiting[WAITING_LIMIT:]

    def next_failure(self, least: Urgency) -> Failure | None:
        """What to shrink next, for at least this reason. The symptoms take turns."""
        groups = [self._groups[each] for each in sorted(self._groups, key=self._effort.__getitem__)]
        for group in groups:
            if failure := group.first:
                group.first = None
                return self._started(failure, group.entry)
        for group in groups:
            if group.waiting and least >= Urgency.UNEXPLAINED:
                return self._started(group.waiting.pop(0), None)
        for group in groups:
            if group.suspected and least >= Urgency.SUSPECTED_REPEAT:
                (failure, entry), group.suspected = group.suspected, None
                return self._started(failure, entry)
        return None

    def _started(self, failure: Failure, counted_in: Entry | None) -> Failure:
        """A failure counts as unsorted while it is shrunk."""
        key = _key(failure.rough)
        self._effort[key] += 1
        if counted_in:
            counted_in.hits -= 1
            self._groups[key].unsorted += 1
        return failure

    def settle(self, failure: Failure, smaller: Finding | None) -> Entry | None:
        """Take what shrinking made of a failure. Gives the entry, if it is a new one."""
        if smaller is None:
            return None
        group, before = self._groups[_key(failure.rough)], list(self.entries)
        entry = self._enter(smaller, failure.seconds)
        entry.hits += 1
        group.unsorted -= 1
        for other in before:
            superseded = other.finding is failure.rough or (
                not other.finding.shrunk and covers(smaller, other.finding)
            )
            if superseded and other is not entry:
                self._merge(other, into=entry)
        for group in self._groups.values():
            waiting, group.waiting = group.waiting, []
            for each in waiting:
                self._sort(group, each)
        return None if entry in before else entry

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

    def _enter(self, finding: Finding, seconds: float) -> Entry:
        """The entry for a cause, which holds the best case of it."""
        entry = next((each for each in self.entries if same_cause(each.finding, finding)), None)
        if entry is None and not finding.shrunk:
            entry = self._best_fit(covers, finding)
        if entry is None:
            path, held = self._shelf.earlier(finding) or (None, finding)
            entry = Entry(held, seconds, path or self._shelf.put(finding), known=bool(path))
            self.entries.append(entry)
        elif _is_better(finding, entry):
            stale, entry.finding = entry.path, replace(finding, found=entry.finding.found)
            entry.path, entry.known = self._shelf.put(entry.finding), False
            self._release(stale)
        entry.seconds = min(entry.seconds, seconds)
        if not any(explains(form, finding) for form in entry.forms):
            entry.forms.append(finding)
        return entry

    def _merge(self, entry: Entry, into: Entry) -> None:
        self.entries.remove(entry)
        into.hits += entry.hits
        into.seconds = min(into.seconds, entry.seconds)
        self._release(entry.path)
        for group in self._groups.values():
            if group.entry is entry:
                group.entry = into
            if group.suspected and group.suspected[1] is entry:
                group.suspected = group.suspected[0], into

    def _release(self, path: Path | None) -> None:
        if path and all(entry.path not in (path, None) for entry in self.entries):
            self._shelf.remove(path)


def _is_better(finding: Finding, entry: Entry) -> bool:
    """An earlier run's finding stays in its place, unless the new one matters more."""
    held = entry.finding
    if finding.standing != held.standing:
        return finding.standing > held.standing
    smaller = (not finding.shrunk, finding.instructions) < (not held.shrunk, held.instructions)
    return smaller and not entry.known
