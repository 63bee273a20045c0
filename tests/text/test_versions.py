"""Stored models were trained on these results. To change one, add a version of the preparation."""

import json
from pathlib import Path

import pytest

from comity.text import PREPARATION_VERSION, prepare

RECORDED = json.loads((Path(__file__).parents[1] / "stored" / "preparation.json").read_bytes())


@pytest.mark.parametrize("version", range(1, PREPARATION_VERSION + 1))
def test_each_version_prepares_a_text_as_it_did_when_it_was_released(version):
    for text, versions in RECORDED.items():
        prose = prepare(text, version)
        found = zip(prose.sentences, prose.sentence_texts(), strict=True)
        assert [[*span, read] for span, read in found] == versions[str(version)]
