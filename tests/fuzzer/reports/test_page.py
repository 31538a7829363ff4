import json
from html.parser import HTMLParser

import pytest

from tests.fuzzer.commands import HUNT, SPLIT, passproof, written
from tests.fuzzer.saved import MARKUP, copied


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.words = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.words.append(data.strip())

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(*arguments):
        ran = passproof("report", *arguments)
        assert ran.status == 0, ran.err
        return Parsed(tmp_path / "report.html")

    return make


def test_the_page_shows_each_finding_and_links_only_to_itself(report, tmp_path):
    copied(tmp_path / "crashes", "one")
    copied(tmp_path / "crashes", "two", found="2027-03-01T00:00:00+00:00")
    page = report()
    assert page.words.count("returns obj(base)-0x80000000") == 2
    assert {"added", "removed"} <= set(page.values("class"))
    assert len({*page.values("cx")}) == len({*page.values("cy")}) == 2
    assert set(page.values("href")) == {f"#{each}" for each in page.values("id")}
    assert not page.values("src")


def test_a_findings_text_stays_text(report, tmp_path):
    fields = {"pass": MARKUP, "cause": MARKUP, "witness": {"seen": MARKUP, "inputs": {MARKUP: ""}}}
    finding = copied(
        tmp_path / "crashes", '"><img>', compiler={"kind": "llvm", "version": MARKUP}, **fields
    )
    passproof("accept", finding, "--note", MARKUP)
    written(copied(tmp_path / "crashes", "<img>"), "[]", "finding.json")
    page = report()
    assert not {"script", "img"} & {tag for tag, _ in page.tags}
    assert sum("<script>alert(1)</script>" in each for each in page.words) >= 5
    assert any("damaged finding" in each for each in page.words)


def test_the_verdicts_come_from_the_run_that_made_the_findings(report, tmp_path):
    run = passproof(*HUNT, "--cases", 16, "--max-findings", 1, "--json").json
    words = [each for each in report().words if each]
    assert words[words.index("cases judged") - 1] == str(run["cases"])
    run["passes"][SPLIT]["proved"] = 1234
    assert "1,234" in report("--run", written(tmp_path, json.dumps(run), "run.json")).words


def test_no_findings_make_a_page_and_a_wrong_run_file_an_error(report, tmp_path):
    assert "There are none." in report(tmp_path).words
    ran = passproof("report", "--run", written(tmp_path, '{"cases": "many"}', "run.json"))
    assert ran.status == 2
    assert "run.json" in ran.err
