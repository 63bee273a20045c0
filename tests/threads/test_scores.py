"""The order of a thread, its roles, and the arithmetic of its scores. No model runs here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.threads import Thread
from comity.threads.combination import combine
from comity.threads.conversation import arrange, bot_logins
from comity.threads.escalation import Forecast
from tests.threads.samples import analysis, said

scores = st.floats(0, 1)
messages = st.builds(analysis, scores, scores, scores, scores)
roles = st.sampled_from(["author", "reviewer"])


def arranged(*turns, bots=(), **fields):
    return arrange(Thread.model_validate(said(*turns, **fields)), bot_logins(bots))


def combined(turns):
    found = combine([message for message, _ in turns], [role for _, role in turns])
    return {name: score.value for name, score in found.items()}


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


@given(
    st.lists(st.tuples(messages, roles), max_size=8),
    st.sampled_from(["uncivil", "toxic", "discriminatory"]),
    st.floats(0.5, 1),
    roles,
)
def test_abuse_of_any_kind_lowers_both_scores_however_useful(turns, kind, score, role):
    before = combined(turns)
    after = combined([*turns, (analysis(**{kind: score}, useful=1), role)])
    assert all(0 <= after[name] < before[name] for name in before)


def test_calm_messages_neither_wear_a_thread_down_nor_hide_abuse():
    calm = [(analysis(uncivil=0.1, useful=0.9), "reviewer")] * 1000
    assert min(combined(calm).values()) > 0.9
    found = combine([m for m, _ in calm] + [analysis(toxic=0.95)], ["reviewer"] * 1001)
    assert max(score.value for score in found.values()) < 0.5
    inclusive = found["inclusive"]
    assert inclusive.contributions[-1] < 0.5 * (inclusive.value - inclusive.baseline)


def test_a_doubtful_flag_decides_a_short_thread_but_not_a_long_calm_one():
    calm, doubtful = (analysis(), "author"), (analysis(uncivil=0.7), "author")
    assert combined([calm] * 3 + [doubtful])["constructive"] < 0.5
    assert min(combined([calm] * 30 + [doubtful]).values()) > 0.5


def test_usefulness_moves_the_score_but_never_decides_the_label():
    idle, helpful = (combined([(analysis(useful=u), "reviewer")]) for u in (0, 1))
    assert 0.5 < idle["constructive"] < helpful["constructive"]
    assert idle["inclusive"] == helpful["inclusive"]


def test_models_without_the_optional_heads_still_combine():
    bare = {k: v for k, v in analysis(toxic=1).items() if k not in ("usefulness", "discrimination")}
    assert combined([(bare, "reviewer")]) == pytest.approx({"constructive": 0.17, "inclusive": 0.2})


def test_the_forecast_follows_its_formula_and_passes_over_messages_without_prose():
    forecast = Forecast(bias=-2, latest=1, recent=3, overall=1, decay=0.5)
    # The latest is 0.3, the fading mean (0.45 + 0.3) / 1.5, the mean 0.6: a logit of 0.4.
    score = forecast.score([0.9, None, 0.3, None])
    assert score.value == pytest.approx(0.598688, abs=1e-6)
    assert score.contributions[1] == score.contributions[3] == 0
    assert score.contributions[0] > score.contributions[2] > 0
    assert forecast.score([]).value == pytest.approx(0.119203, abs=1e-6)
