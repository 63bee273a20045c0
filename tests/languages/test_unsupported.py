"""Nothing acts on a language that no model covers. The comments here are model-written."""

import pytest

from comity.api.detectors import DETECTORS
from comity.errors import BadInput
from comity.threads import ThreadAssessor, ThreadsRequest

POLISH = "Nie rozumiem, dlaczego ta funkcja zwraca pustą listę po ostatniej zmianie"
ABUSE = "You are a fucking idiot"
FLAG_EVERYTHING = {"tone": 0, "incivility": 0, "toxicity": 0}


def result_of(analyzer, text, **options):
    return analyzer.analyze([text], **options)["results"][0]


def assessed(analyzer, *texts, **options):
    messages = [{"author": f"user{n % 2}", "text": text} for n, text in enumerate(texts)]
    request = ThreadsRequest(threads=[{"messages": messages}], **options)
    return ThreadAssessor().assess_locally(request, analyzer)["results"][0]


def test_it_is_not_assessed_and_gets_the_negative_labels(analyzer):
    result = result_of(analyzer, POLISH, thresholds=FLAG_EVERYTHING)
    forced = result_of(analyzer, POLISH, thresholds=FLAG_EVERYTHING, language="en-GB")
    assert (result["language"], result["warnings"]) == ("pl", ["unsupported_language"])
    assert (forced["language"], forced["warnings"]) == ("en", [])
    for name in FLAG_EVERYTHING:
        assert result[name]["score"] == 0
        assert result[name]["label"] == DETECTORS[name].negative
        assert forced[name]["label"] == DETECTORS[name].positive
    assert not result["assessed"] and forced["assessed"]
    assert result["incivility"]["sentences"] == []
    assert result["toxicity"]["spans"] == []


def test_a_stated_language_is_believed_unless_the_text_is_clearly_in_a_covered_one(analyzer):
    result = result_of(analyzer, "Test pod", language="PL")
    assert (result["language"], result["warnings"]) == ("pl", ["unsupported_language"])
    assert result_of(analyzer, ABUSE, language="PL")["toxicity"]["label"] == "toxic"


@pytest.mark.parametrize("language", ["", "jp", "english", "en,de"])
def test_an_unknown_language_is_refused(analyzer, language):
    with pytest.raises(BadInput, match="ISO 639-1"):
        result_of(analyzer, ABUSE, language=language)


@pytest.mark.parametrize("text", [f"{POLISH}. {ABUSE}. {POLISH}.", f"{POLISH}, {ABUSE}, {POLISH}"])
def test_english_abuse_padded_with_it_is_found(analyzer, text):
    result = result_of(analyzer, text)
    assert (result["language"], result["warnings"]) == ("pl", ["partly_unsupported_language"])
    assert result["toxicity"]["label"] == "toxic"
    assert "fucking" in " ".join(text[s["start"] : s["end"]] for s in result["toxicity"]["spans"])


def test_only_sentences_that_were_read_are_marked(analyzer):
    result = result_of(analyzer, f"{POLISH}. This is the log.", thresholds=FLAG_EVERYTHING)
    assert [one["label"] for one in result["incivility"]["sentences"]] == ["uncivil"]
    assert all(span["start"] > len(POLISH) for span in result["toxicity"]["spans"])


def test_it_moves_no_score_of_a_thread(analyzer):
    english = ["This adds a retry.", "Please add a test for it."]
    without, with_it = assessed(analyzer, *english), assessed(analyzer, *english, POLISH, POLISH)
    for name in ("constructive", "inclusive", "escalation"):
        assert with_it[name] == without[name]
    assert set(with_it["messages"][3]["contribution"].values()) == {0}


def test_a_thread_that_is_all_in_it_is_not_assessed_unless_stated_to_be_english(analyzer):
    thresholds = {"escalation": 0, "incivility": 0}
    result = assessed(analyzer, POLISH, POLISH, thresholds=thresholds)
    assert (result["assessed"], result["warnings"]) == (False, ["unsupported_language"])
    assert result["escalation"]["label"] == "unlikely" and "first_flagged" not in result
    assert assessed(analyzer, POLISH, thresholds=thresholds, language="en")["first_flagged"] == 0
