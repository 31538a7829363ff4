"""One run's hold on a folder of findings, which earlier and concurrent runs may have filled too."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fuzzer.findings import store
from fuzzer.findings.causes import same_cause
from fuzzer.findings.finding import Finding


class Shelf:
    def __init__(
        self,
        folder: Path,
        seed: int | None,
        on_error: Callable[[Finding, str], None],
        has_baseline: bool = False,
    ) -> None:
        self._has_baseline = has_baseline
        self._folder = folder
        self._seed = seed
        self._on_error = on_error
        self._unsaved: set[str] = set()
        store.sweep(folder)

    @cached_property
    def _earlier(self) -> dict[Path, Finding]:
        """What the folder held before this run's first write."""
        return store.load_all(self._folder)

    def earlier(self, shrunk: Finding) -> tuple[Path, Finding] | None:
        """An earlier run's finding with the same compiler and cause, which matters no less."""
        if self._has_baseline:
            return None  # The baseline may get the earlier case wrong too, which hides the news.
        options = replace(shrunk.options, llvm=None)
        for path, finding in self._earlier.items():
            same_trial = (finding.compiler, finding.options) == (shrunk.compiler, options)
            if same_trial and finding.standing >= shrunk.standing and same_cause(finding, shrunk):
                return path, finding
        return None

    def put(self, finding: Finding) -> Path | None:
        """Save a finding. A folder that takes none does not end the run."""
        if (path := store.path_of(self._folder, finding)) in self._earlier:
            earlier = self._earlier[path]
            if earlier.shrunk:
                return path
            finding = replace(finding, found=earlier.found)
        try:
            return store.save(self._folder, replace(finding, seed=self._seed))
        except OSError as error:
            if finding.case not in self._unsaved:
                self._unsaved.add(finding.case)
                self._on_error(finding, f"cannot save in {self._folder}: {error.strerror}")
            return None

    def remove(self, path: Path) -> None:
        """Drop a finding that a better one has replaced. An earlier run's shrunk one stays."""
        if path not in self._earlier or not self._earlier[path].shrunk:
            store.discard(path)
