from hypothesis import given
from hypothesis import strategies as st

from comity.text.offsets import Edit, MappedText

# Every character differs, so each one that survives shows where it came from.
SOURCE = "abcdefghijklmnopqrstuvwxyz"
edits = st.lists(
    st.tuples(st.integers(0, 40), st.integers(1, 4), st.text("#", max_size=4)), max_size=5
)


@given(st.lists(edits, max_size=4))
def test_every_character_maps_back_in_order_through_any_rewrites(rounds):
    mapped = MappedText(SOURCE)
    for planned in rounds:
        size = len(mapped.text)
        mapped = mapped.edit(Edit(at, at + n, new) for at, n, new in planned if at + n <= size)
    sources = [mapped.original(at, at + 1) for at in range(len(mapped.text))]
    assert sources == sorted(sources)
    for character, (start, end) in zip(mapped.text, sources, strict=True):
        assert 0 <= start < end <= len(SOURCE)
        assert character in ("#", SOURCE[start:end])


def test_part_of_a_replacement_stands_for_all_that_it_replaced():
    mapped = MappedText("a &amp; b").edit([Edit(2, 7, "and")])
    assert (mapped.text, mapped.original(3, 4), mapped.original(3, 7)) == (
        "a and b",
        (2, 7),
        (2, 9),
    )
