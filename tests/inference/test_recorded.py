"""No change to the code may move the bundled models' answers unnoticed."""

import json
import re
from pathlib import Path

import pytest

from comity import Analyzer
from tests.inference import recorded

ROOT = Path(__file__).parents[2]
# Processors round 8-bit products differently.
TOLERANCE = 0.03


def test_the_bundled_models_give_their_recorded_scores():
    expected, found = json.loads(recorded.FILE.read_bytes()), recorded.scores()
    assert found["models"] == expected["models"]
    assert found["scores"] == [pytest.approx(one, abs=TOLERANCE) for one in expected["scores"]]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_first_example_shows_the_real_answer(page):
    text = (ROOT / page).read_text("utf-8")
    request = json.loads(re.search(r"""-d '(\{"texts".*)'""", text)[1])
    shown = re.search(r"^```json\n(.*?)^```", text, re.S | re.M)[1]
    expected = json.loads(shown, parse_float=lambda n: pytest.approx(float(n), abs=TOLERANCE))
    assert Analyzer(device="cpu").analyze(**request) == expected
