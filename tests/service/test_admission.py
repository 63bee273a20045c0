import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.api import bodies
from comity.errors import Overloaded, TooLarge
from comity.serving.admission import Budget, Claim
from comity.serving.keys import RateLimits

JSON = st.recursive(
    st.none() | st.integers() | st.text('a,[{"\\é'),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.text(',"\\'), inner, min_size=1),
)


@pytest.fixture
def budget():
    return Budget(1000, 0.4, "full")


def fill(budget, caller, amount, priority=False):
    """Claims of that amount, until one is refused."""
    claims = []
    with pytest.raises(Overloaded):
        for _ in range(10_000):
            claim = Claim(budget, caller, priority)
            claim.resize(amount)
            claims.append(claim)
    return claims


def test_one_caller_may_fill_it_but_yields_half_to_a_second(budget):
    first = fill(budget, "first", 100)
    second = fill(budget, "second", 100)
    assert (len(first), len(second)) == (10, 5)
    for claim in first[:5]:
        claim.release()
        assert fill(budget, "first", 100) == []
    first[5].release()
    assert len(fill(budget, "first", 100)) == 1
    assert budget.used == 1000


def test_a_call_larger_than_a_fair_share_gets_in_too(budget):
    for caller in "abcd":
        Claim(budget, caller).resize(250)
    assert [claim.amount for claim in fill(budget, "late", 10**9)] == [401]


def test_priority_work_has_room_beside_the_same_callers_flood(budget):
    fill(budget, "one", 100)
    assert len(fill(budget, "one", 10, priority=True)) == 25


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 600), st.booleans()), max_size=200))
def test_any_number_of_callers_stay_within_twice_the_limit(asked):
    budget, claims = Budget(1000, 0.4, "full"), []
    for caller, amount, priority in asked:
        claims.append(Claim(budget, str(caller), priority))
        try:
            claims[-1].resize(amount)
        except Overloaded:
            assert budget.used + amount > 1000
        assert budget.used == sum(claim.amount for claim in claims) <= 2000
    for claim in claims:
        claim.release()
    assert len(fill(budget, "next", 100)) == 10


@pytest.mark.parametrize(("rate", "burst", "later"), [(4, 4, 2), (0.25, 1, 0)])
def test_a_rate_limit_allows_a_seconds_burst_and_saves_up_no_more(rate, burst, later):
    now = 0.0
    limits = RateLimits({"slow": rate}, lambda: now)

    def allowed():
        for count in range(100):
            limits.count("free")
            try:
                limits.count("slow")
            except Overloaded as error:
                assert error.code == "rate_limited"
                return count
        return None

    assert allowed() == burst
    now += 0.5
    assert allowed() == later
    now += 1000
    assert allowed() == burst


@given(JSON, st.integers(1, 9))
def test_values_are_counted_whatever_their_strings_hold(value, scanned_bytes):
    def inside(value):
        inner = value.values() if isinstance(value, dict) else value
        return sum(1 + inside(each) for each in inner) if isinstance(value, dict | list) else 0

    body, count = json.dumps([value]).encode(), inside([value])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "_SCANNED_BYTES", scanned_bytes)
        assert bodies.parse_json(body, count) == [value]
        with pytest.raises(TooLarge):
            bodies.parse_json(body, count - 1)
