import doctest
from pathlib import Path

import pytest

import comity


@pytest.mark.parametrize("page", ["text.md", "languages.md"])
def test_the_page_shows_what_its_example_prints(page, analyzer, monkeypatch):
    monkeypatch.setattr(comity, "Analyzer", lambda: analyzer)
    path = Path(__file__).parents[2] / "docs" / page
    failed, attempted = doctest.testfile(str(path), module_relative=False, encoding="utf-8")
    assert attempted and not failed
