"""Whatever has been released stays. Additions are free, and no line of surface.txt is removed."""

import pytest

from tests.released.surface import PARTS, facts, recorded


@pytest.mark.parametrize("part", PARTS)
def test_the_released_surface_is_still_there(part, service):
    released = {fact for fact in recorded() if fact.startswith(f"{part.__name__}: ")}
    assert released
    assert sorted(released - facts(part, service)) == []
