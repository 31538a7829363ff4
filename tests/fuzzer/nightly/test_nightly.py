import json
import signal
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from fuzzer.campaign.plan import Entry, Summary
from fuzzer.findings import store
from fuzzer.nightly import run
from tests.fuzzer.commands import CORPUS, SPLIT, passproof, started, written
from tests.fuzzer.saved import MARKUP, copied, edit

SOUND = f'llvm = "builtin"\n[[campaign]]\npasses = "{SPLIT}"\ncorpus = "{CORPUS}"\ntimeout = 0.3\n'
FAULTY = SOUND + 'inject = "gep-sext-without-nsw"\n'


@pytest.fixture
def night(tmp_path, monkeypatch):
    """Runs a night whose campaigns end after some cases, so that no clock decides a test."""
    real = run.run_campaign
    limits = {"cases": 16, "max_findings": 1}
    monkeypatch.setattr(run, "run_campaign", lambda plan, *o: real(replace(plan, **limits), *o))
    monkeypatch.chdir(tmp_path)

    def start(config, *arguments):
        written(tmp_path, config, "passproof.toml")
        return passproof("nightly", "--json", "--jobs", 1, *arguments)

    return start


def junit(folder):
    return ElementTree.parse(folder / "passproof-reports" / "junit.xml").getroot()


def sizes(ran):
    return ran.status, *(len(ran.json[state]) for state in ("new", "known", "fixed"))


def test_a_finding_is_new_until_accepted_then_known_then_fixed(night, tmp_path):
    first = night(FAULTY, "--seed", 1)
    assert sizes(first) == (1, 1, 0, 0)
    assert junit(tmp_path).get("failures") == "1"
    assert sizes(night(FAULTY, "--seed", 1)) == (1, 1, 0, 0)

    path = first.json["new"][0]["path"]
    assert passproof("accept", path, "--note", "reported").status == 0
    known = night(FAULTY, "--seed", 1)
    assert sizes(known) == (0, 0, 1, 0)
    assert known.json["known"][0]["hits"]
    assert (junit(tmp_path).get("failures"), junit(tmp_path).get("skipped")) == ("0", "1")
    assert "accepted: reported" in (tmp_path / "passproof-reports" / "summary.md").read_text()

    assert sizes(night(SOUND, "--seed", 1)) == (0, 0, 0, 1)
    assert passproof("accept", path, "--undo").status == 0
    assert sizes(night(FAULTY, "--seed", 1)) == (1, 1, 0, 0)
    assert len(store.locate(tmp_path / "crashes")) == 1


@pytest.mark.parametrize("rough", [False, True])
def test_another_build_adds_no_copy_of_a_known_bug(night, tmp_path, monkeypatch, rough):
    old = copied(tmp_path / "crashes", compiler={"fingerprint": "yesterday"})
    passproof("accept", old)

    def campaign(plan, _):
        finding = store.load(old)
        finding = replace(finding, case=finding.case.replace("%next", "%n"), seed=plan.seed)
        finding = replace(finding, cause="" if rough else finding.cause)
        return Summary(plan, entries=[Entry(finding, 0, store.save(plan.out, finding), hits=2)])

    monkeypatch.setattr(run, "run_campaign", campaign)
    ran = night(FAULTY)
    assert ([each["hits"] for each in ran.json["known"]], ran.json["new"]) == ([2], [])
    assert store.locate(tmp_path / "crashes") == [old]


def test_what_the_baseline_gets_wrong_is_known(night, tmp_path, llvm22):
    finding = copied(tmp_path / "crashes", compiler={"kind": "llvm"}, options={"inject": None})
    case = "define ptr @f(i32 %x, ptr %p) {\n %i = add i32 %x, 1\n"
    written(
        finding, case + " %q = getelementptr inbounds i8, ptr %p, i32 %i\n ret ptr %q\n}", "case.ll"
    )
    config = f'llvm = "{llvm22}"\n[[campaign]]\npasses = "instcombine"\ncorpus = "{CORPUS}"\n'
    assert sizes(night(config, "--seed", 1, "--timeout", 0.2))[:3] == (1, 1, 0)
    assert sizes(night(config, "--seed", 1, "--timeout", 0.2, "--baseline", llvm22))[:3] == (
        0,
        0,
        1,
    )


def test_a_findings_own_command_and_plugin_are_not_run(night, tmp_path, llvm22):
    mark = tmp_path / "ran"
    command = {"command": f"touch {mark} {{input}}", "inject": None}
    copied(tmp_path / "crashes", "one", compiler={"kind": "command"}, options=command)
    writes = {"arguments": [f"-pass-remarks-output={mark}"]}
    copied(tmp_path / "crashes", "two", options=writes)
    ran = night(SOUND, "--seed", 1, "--baseline", llvm22)
    assert len(ran.json["undecided"]) == 2
    assert not mark.exists()


def test_every_night_has_its_own_seed_even_in_ci(night, monkeypatch):
    monkeypatch.setenv("CI", "true")
    one, other = night(SOUND), night(SOUND)
    assert one.json["seed"] != other.json["seed"]
    assert str(one.json["seed"]) in one.err


def test_damage_and_markup_stay_text_and_stop_nothing(night, tmp_path):
    edit(copied(tmp_path / "crashes", "a|`b` <i>"), cause=MARKUP, reason=MARKUP)
    written(copied(tmp_path / "crashes", "damaged"), "{", "finding.json")
    ran = night(FAULTY, "--seed", 1)
    assert (ran.status, len(ran.json["undecided"])) == (1, 1)
    assert any("<script>" in each.text for each in junit(tmp_path).iter("failure"))
    summary = (tmp_path / "passproof-reports" / "summary.md").read_text()
    assert "| `` a\\|`b` <i> `` |" in summary
    assert "````text" in summary
    assert "<script>" not in (tmp_path / "passproof-reports" / "report.html").read_text()


def test_a_missing_compiler_fails_at_once_and_a_bad_pass_spares_the_rest(night, llvm22):
    ran = night(SOUND + '[[campaign]]\nname = "mine"\nllvm = "unbuilt"')
    assert (ran.status, ran.out) == (2, "")
    assert "campaign `mine`" in ran.err
    ran = night(f'[[campaign]]\nllvm = "{llvm22}"\npasses = "odd"\n' + SOUND[17:] + SOUND[:17])
    assert ran.status == 2
    assert [bool(each["error"]) for each in ran.json["campaigns"]] == [True, False]


def test_one_signal_ends_every_campaign_and_leaves_the_reports(tmp_path):
    config = written(tmp_path, SOUND + "[[campaign]]\n", "passproof.toml")
    with started("nightly", "--config", config, "--json", "--jobs", 1) as process:
        while "Fuzzing" not in (line := process.stderr.readline()):
            assert line
        process.send_signal(signal.SIGTERM)
        night = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, night["interrupted"], len(night["campaigns"])) == (3, True, 1)
    assert junit(tmp_path).find(".//skipped").get("message") == "interrupted"
