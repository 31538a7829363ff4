from fuzzer.campaign.schedule import MOST_LEAD, feedback_horizon


def test_the_feedback_that_waits_is_bounded_and_none_is_skipped():
    horizons = [feedback_horizon(number) for number in range(20 * MOST_LEAD)]
    assert horizons == sorted(horizons)
    assert max(number - horizon for number, horizon in enumerate(horizons)) == MOST_LEAD
