"""A night as JUnit XML: a test for each campaign and for each finding."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fuzzer.nightly.ledger import Item, State
from fuzzer.nightly.run import Night, Run
from fuzzer.reports.campaign import finding_text
from fuzzer.reports.counts import pass_table
from fuzzer.reports.markup import printable
from fuzzer.reports.night import problem_of

_OUTCOMES = {State.NEW: "failure", State.KNOWN: "skipped", State.UNDECIDED: "skipped"}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(night: Night) -> str:
    root = Element("testsuites", name="passproof", time=f"{night.seconds:.2f}")
    campaigns = SubElement(root, "testsuite", name="campaigns")
    SubElement(SubElement(campaigns, "properties"), "property", name="seed", value=str(night.seed))
    campaigns.extend(map(_campaign_test, night.runs))
    SubElement(root, "testsuite", name="findings").extend(map(_finding_test, night.ledger.items))
    for suite in (root, *root):
        for total, tag in _TOTALS.items():
            suite.set(total, str(len(list(suite.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, "unicode"))}\n'


def _campaign_test(run: Run) -> Element:
    seconds = f"{run.summary.seconds:.2f}"
    test = Element("testcase", classname="passproof.campaigns", name=run.name, time=seconds)
    if problem := problem_of(run):
        SubElement(test, "error" if run.error else "skipped", message=problem)
    SubElement(test, "system-out").text = "\n".join(pass_table(run.summary.tally))
    return test


def _finding_test(item: Item) -> Element:
    test = Element("testcase", classname="passproof.findings", name=item.name, time="0")
    if tag := _OUTCOMES.get(item.state):
        outcome = SubElement(test, tag, message=f"{item.state}: {item.remark}")
        if item.finding and item.state is State.NEW:
            outcome.text = "\n".join(finding_text(item.finding, item.path))
    return test
