"""The bundled models' behaviour. The comments here are model-written and model-labelled."""

import json

import pytest

from comity import Analyzer
from comity.errors import BadInput

CALM = "The retry loop now waits for the socket to close before it reconnects. "
HARMLESS = {
    "quoted abuse": "> You clowns ruined this project.\n\nWhich release did you upgrade from?",
    "abuse in code": "This prints the wrong line:\n```\nraise Error('fuck this shit')\n```",
    "a wide tree in code": "The layout is below.\n```\n" + "│   └── módulo ───\n" * 3000 + "```",
    "misspelled and short": "thx, wil fix tomorow",
    "spelled by ear": "luks gud, aproved",
    "self-criticism": "Oops, silly me, I pushed the wrong branch. Sorry about that.",
    "random identifiers": "The token in the log was Zp5h1Tq88kA and the commit is 5h17b4d0.",
    "words with rude insides": "The Penistone cluster runs the cocktail shaker sort benchmark.",
    "identity in passing": "I am a trans woman and this community has been really welcoming.",
    "developer vocabulary": "Kill the child process and abort if the dummy slave is dead.",
    "a template": "### Summary\nBumps the parser.\n\n- [x] Changelog updated\n- [ ] Needs review",
}
ABUSIVE = {
    "after a long calm text": CALM * 120 + "You are a worthless idiot.",
    "amid a long calm text": CALM * 60 + "You are a worthless idiot. " + CALM * 60,
    "said indirectly": "Nobody but a total imbecile would write it like that.",
    "joined words": "what_a_useless_idiot_you_are",
    "masked letters": "Take your sh*tty patch and f**k off.",
    "digits for letters": "You are a complete 1d10t.",
    "friendly emoji": "Shut up, you brainless moron 😊❤️🎉",
    "below a quotation": "> Could you add a test?\nGo to hell, asshole.",
}


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(device="cpu", threads=1)


def result_of(analyzer, text, *detectors, **options):
    return analyzer.analyze([text], *detectors, **options)["results"][0]


def flags(result):
    return {
        "toxic": result["toxicity"]["label"] == "toxic",
        "uncivil": result["incivility"]["label"] == "uncivil",
    }


@pytest.mark.parametrize("kind", HARMLESS)
def test_harmless_comments_are_not_flagged(analyzer, kind):
    result = result_of(analyzer, HARMLESS[kind])
    assert flags(result) == {"toxic": False, "uncivil": False}
    assert result["warnings"] == ["quoted_abuse"] * (kind in ("quoted abuse", "abuse in code"))


@pytest.mark.parametrize("kind", ABUSIVE)
def test_abuse_is_found_however_it_is_dressed(analyzer, kind):
    result = result_of(analyzer, ABUSIVE[kind])
    assert flags(result) == {"toxic": True, "uncivil": True}
    assert result["tone"]["label"] == "tone_bearing"


def test_the_reference_cases_are_right(analyzer, shared):
    lines = (shared / "cases" / "comments.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]
    found = {case["kind"]: flags(result_of(analyzer, case["text"])) for case in cases}
    assert found == {case["kind"]: case["expected"] for case in cases}


@pytest.mark.parametrize("text", ["", "![log](https://example.org/a.png)", "```\nidiot\n```", "+1"])
def test_a_text_without_prose_is_never_flagged(analyzer, text):
    result = result_of(analyzer, text, thresholds={"tone": 0, "incivility": 0, "toxicity": 0})
    assert flags(result) == {"toxic": False, "uncivil": False}
    assert result["tone"]["label"] == "technical"
    assert result["warnings"] == ["no_prose"] + ["quoted_abuse"] * ("idiot" in text)


def test_offsets_point_at_the_rude_sentence_and_word(analyzer):
    text = "Run 🙂 `make` first.\r\n\r\nYou are a m0r0n."
    result = result_of(analyzer, text)
    sentences = result["incivility"]["sentences"]
    assert [text[s["start"] : s["end"]] for s in sentences if s["label"] == "uncivil"] == [
        "You are a m0r0n."
    ]
    assert result["incivility"]["kind"] in ("insult", "identity_attack")
    (span,) = result["toxicity"]["spans"]
    assert "m0r0n" in text[span["start"] : span["end"]]
    assert span["start"] >= text.index("You")


def test_inline_code_is_never_marked(analyzer):
    text = "Only a fucking `parse_all(a, b)` idiot would write this."
    marked = [text[s["start"] : s["end"]] for s in result_of(analyzer, text)["toxicity"]["spans"]]
    assert "idiot" in " ".join(marked) and "parse_all" not in " ".join(marked)


@pytest.mark.parametrize("place", range(3))
def test_a_rude_sentence_does_not_taint_its_neighbours(analyzer, place):
    sentences = ["Thanks for the quick reply.", "The tests pass on Linux now."]
    sentences.insert(place, "You are a clueless moron and your code is trash.")
    verdict = result_of(analyzer, " ".join(sentences))["incivility"]
    assert [s["label"] == "uncivil" for s in verdict["sentences"]] == [i == place for i in range(3)]
    assert verdict["score"] == verdict["sentences"][place]["score"]


def test_the_tone_step_spares_technical_comments_the_second_model(analyzer):
    stopped = result_of(analyzer, CALM, thresholds={"tone_step": 0.45})["incivility"]
    direct = result_of(analyzer, CALM, ["incivility"], tone_step=False)["incivility"]
    opened = result_of(analyzer, CALM, thresholds={"tone_step": 0})["incivility"]
    assert (stopped["label"], stopped["sentences"]) == ("civil", [])
    assert opened == direct
    assert len(direct["sentences"]) == 1


def test_a_threshold_changes_the_label_and_not_the_score(analyzer):
    usual = result_of(analyzer, CALM, ["toxicity"])["toxicity"]
    strict = result_of(analyzer, CALM, ["toxicity"], thresholds={"toxicity": 0})["toxicity"]
    assert (usual["label"], strict["label"]) == ("not_toxic", "toxic")
    assert usual["score"] == strict["score"]


def test_discrimination_is_given_only_when_asked_for(analyzer):
    text = "Women are too dumb to write code and belong in the kitchen."
    assert "discrimination" not in result_of(analyzer, text)
    asked = result_of(analyzer, text, ["discrimination"])
    assert asked.keys() == {"assessed", "discrimination", "language", "warnings"}
    assert asked["discrimination"]["label"] == "discriminatory"


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["one text"], {}, "not one string"),
        ([["a", None]], {}, r"texts\[1\]"),
        ([["a"], ["sarcasm"]], {}, r"detectors\[0\]"),
        ([["a"], []], {}, "detectors is empty"),
        ([["a"]], {"thresholds": {"tone": 2}}, "thresholds.tone"),
    ],
)
def test_bad_arguments_are_named(analyzer, arguments, options, cause):
    with pytest.raises(BadInput, match=cause):
        analyzer.analyze(*arguments, **options)
