import pytest

from fuzzer.campaign.timetable import GRACE_SECONDS, Timetable, Urgency


@pytest.fixture
def at(monkeypatch):
    return lambda seconds: monkeypatch.setattr(Timetable, "now", seconds)


@pytest.mark.parametrize(
    ("spent", "urgency"),
    [(1, Urgency.SUSPECTED_REPEAT), (10, Urgency.UNEXPLAINED), (25, Urgency.NEW_SYMPTOM)],
)
def test_shrinking_keeps_to_its_share(at, spent, urgency):
    timetable = Timetable(600)
    timetable.charge(spent)
    at(50)
    assert timetable.affordable(workers=1, shrinking=0) is urgency


def test_at_the_end_only_a_new_symptom_is_shrunk_and_briefly(at):
    timetable = Timetable(60)
    at(60)
    assert not timetable.takes_cases
    assert timetable.shrink_budget == GRACE_SECONDS
    timetable.charge(1)
    assert timetable.affordable(workers=1, shrinking=0) is Urgency.NEW_SYMPTOM


def test_after_the_last_case_what_is_unexplained_gets_a_limited_turn(at):
    timetable = Timetable(None)
    timetable.charge(2)
    at(2)
    timetable.wind_down()
    assert timetable.affordable(workers=1, shrinking=0) is Urgency.UNEXPLAINED
    at(100)
    timetable.wind_down()
    assert timetable.shrink_budget < 0
