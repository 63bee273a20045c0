"""The order of a thread, its roles, and the arithmetic of its scores. No model runs here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.api.threads import Thread
from comity.threads.combination import combine
from comity.threads.conversation import arrange, bot_logins
from comity.threads.escalation import Forecast
from tests.threads.samples import analysis, said

scores = st.floats(0, 1)
messages = st.builds(analysis, scores, scores, scores, scores, st.none() | st.floats(0, 5))


def arranged(*turns, bots=(), **fields):
    return arrange(Thread.model_validate(said(*turns, **fields)), bot_logins(bots))


def combined(analyses):
    return {name: score.value for name, score in combine(analyses).items()}


def test_the_earliest_message_names_the_author_across_time_zones():
    conversation = arranged(
        ("bo", "second", "2026-01-01T09:00:00Z"),
        ("Ana", "third", "2026-01-01T09:30:00"),
        ("ana", "first", "2026-01-01T10:00:00+02:00"),
    )
    assert [(turn.text, turn.role) for turn in conversation.turns] == [
        ("first", "author"),
        ("second", "reviewer"),
        ("third", "author"),
    ]
    assert conversation.warnings == ["reordered"]


def test_an_undated_message_keeps_its_place_and_ties_keep_their_order():
    day, later = "2026-01-01", "2026-01-02"
    conversation = arranged(("a", "1", later), ("a", "2"), ("a", "3", day), ("a", "4", day))
    assert [turn.text for turn in conversation.turns] == ["3", "2", "4", "1"]


def test_unknown_authors_are_not_taken_for_one_person():
    conversation = arranged((None, "a"), (None, "b"), ("", "c"))
    assert [turn.role for turn in conversation.turns] == ["author", "reviewer", "reviewer"]
    assert conversation.warnings == ["missing_authors"]


def test_a_named_author_need_not_speak_first():
    turns = arranged(("bo", "a"), ("ana", "b"), author="@Ana").turns
    assert [turn.role for turn in turns] == ["reviewer", "author"]


def test_known_bots_are_left_out_but_not_names_that_look_like_one():
    logins = ("dependabot[bot]", "Codecov-IO", "our-ci", "talbot", "angry-bot")
    conversation = arranged(*((login, login) for login in logins), bots=["Our-CI"])
    assert [(turn.text, turn.role) for turn in conversation.spoken] == [
        ("talbot", "reviewer"),
        ("angry-bot", "reviewer"),
    ]


@given(st.lists(messages, max_size=8), messages.filter(lambda one: one["flagged"]))
def test_a_flagged_message_never_raises_either_score(thread, abuse):
    before, after = combined(thread), combined([*thread, abuse])
    assert all(0 <= after[name] <= before[name] + 1e-9 for name in before)


@given(st.lists(messages.filter(lambda one: not one["flagged"]), max_size=8))
def test_only_a_flagged_message_can_turn_a_label(thread):
    assert round(min(combined(thread).values()), 6) >= 0.5


def test_a_doubtful_score_of_discrimination_does_not_make_a_bug_report_exclusive():
    assert combined([analysis(discriminatory=0.53)])["inclusive"] > 0.95


def test_both_scores_follow_their_formula():
    curt, rant = analysis(severity=1.2), analysis(uncivil=0.9, severity=3)
    sexist = analysis(uncivil=0.9, discriminatory=0.9, severity=4)
    unread = analysis(uncivil=0, severity=0) | {"assessed": False}
    friction = (1.2 + 3 + 3) / 3 / 6
    assert combined([curt, rant, unread, sexist]) == pytest.approx(
        {
            "constructive": (1 - friction) * (1 - 4 / 5) * (1 - 3 / 5 / 2),
            "inclusive": (1 - friction) * (1 - 0.9) * (1 - 3 / 6 / 2),
        }
    )


def test_calm_messages_neither_wear_a_thread_down_nor_hide_abuse():
    calm = [analysis(uncivil=0.1, useful=0.9)] * 1000
    assert min(combined(calm).values()) > 0.9
    found = combine([*calm, analysis(toxic=0.95)])
    assert max(score.value for score in found.values()) < 0.5
    inclusive = found["inclusive"]
    assert inclusive.contributions[-1] < 0.5 * (inclusive.value - inclusive.baseline)


def test_a_doubtful_flag_decides_a_short_thread_but_not_a_long_calm_one():
    calm, doubtful = analysis(severity=0.1), analysis(uncivil=0.55, severity=2.3)
    assert combined([calm] * 3 + [doubtful])["constructive"] < 0.5
    assert min(combined([calm] * 30 + [doubtful]).values()) > 0.5


def test_models_without_the_optional_heads_still_combine():
    bare = {k: v for k, v in analysis(toxic=1).items() if k not in ("usefulness", "discrimination")}
    assert combined([bare]) == pytest.approx({"constructive": 0.2, "inclusive": 0.25})


def test_a_forecast_can_read_grades_from_a_calm_start():
    forecast = Forecast(bias=-2, recent=5, decay=0.5, calm_start=1, reads="grade")
    # The signals are 1 and 0.5, so the mean is (0.5 + 0.5) / 2.5, and the logit 0.
    thread = [analysis(severity=5), analysis(severity=1.25), analysis() | {"assessed": False}]
    assert forecast.of(thread).value == pytest.approx(0.5)


def test_the_forecast_follows_its_formula_and_passes_over_messages_without_prose():
    forecast = Forecast(bias=-2, latest=1, recent=3, overall=1, decay=0.5)
    # The latest is 0.3, the fading mean (0.45 + 0.3) / 1.5, the mean 0.6: a logit of 0.4.
    score = forecast.score([0.9, None, 0.3, None])
    assert score.value == pytest.approx(0.598688, abs=1e-6)
    assert score.contributions[1] == score.contributions[3] == 0
    assert score.contributions[0] > score.contributions[2] > 0
    assert forecast.score([]).value == pytest.approx(0.119203, abs=1e-6)
