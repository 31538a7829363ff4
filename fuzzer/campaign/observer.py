"""How a campaign tells of itself while it runs."""

from __future__ import annotations

from fuzzer.campaign.plan import Entry, Summary
from fuzzer.findings.finding import Finding


class Observer:
    """Override what you want to hear of. This one says nothing."""

    def progress(self, summary: Summary) -> None:
        """Called many times a second."""

    def found(self, entry: Entry) -> None:
        """A finding of a new cause has been shrunk."""

    def unsaved(self, finding: Finding, problem: str) -> None:
        """The folder did not take a finding."""

    def notice(self, message: str) -> None:
        """Something has happened to the cluster."""
