"""Routing, with a stored multilingual model that takes bananas for an insult in de and zh."""

import json
import shutil
from pathlib import Path

import httpx
import pytest

from comity import Analyzer, Client
from comity.errors import BadArtifact
from comity.inference import loading
from comity.inference.model import EngineOptions
from comity.text import comments
from comity.threads import ThreadAssessor, ThreadsRequest
from tests.languages.test_unsupported import POLISH
from tests.servers import running_service

STORED = Path(__file__).parents[1] / "stored" / "multilingual"
CALM, RUDE = (
    "Diese Änderung ist wirklich eine gute Idee.",
    "Diese Änderung ist wirklich eine Banane.",
)
THANKS, ABUSE = "Thanks, this looks good to me.", "You are a fucking idiot."


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer(STORED, device="cpu", threads=1)


def result_of(analyzer, text, **options):
    return analyzer.analyze([text], **options)["results"][0]


def readers(answer):
    versions = answer["models"]["toxicity"].split(",")
    return [version.partition("-")[0] for version in versions]


def marked(text, result):
    uncivil = [one for one in result["incivility"]["sentences"] if one["label"] == "uncivil"]
    return [
        [text[s["start"] : s["end"]] for s in own] for own in (uncivil, result["toxicity"]["spans"])
    ]


def test_a_covered_language_is_read_and_its_model_is_named(analyzer):
    answer = analyzer.analyze([CALM, RUDE])
    calm, rude = answer["results"]
    assert (calm["language"], calm["warnings"], marked(CALM, calm)) == ("de", [], [[], []])
    assert marked(RUDE, rude) == [[RUDE], ["Banane"]]
    assert readers(answer) == ["multilingual"]
    assert readers(analyzer.analyze([CALM, THANKS])) == ["toxicity", "multilingual"]


def test_english_is_read_as_without_the_model(analyzer):
    texts = [THANKS, ABUSE, "Thanks, Jürgen Müller!", "", POLISH]
    without = Analyzer(STORED, device="cpu", threads=1, multilingual=False)
    assert analyzer.analyze(texts) == without.analyze(texts)
    assert result_of(without, RUDE)["warnings"] == ["unsupported_language"]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [(f"{THANKS} {RUDE} {THANKS}", RUDE), (f"{CALM} {ABUSE} {CALM}", ABUSE)],
)
def test_each_sentence_goes_to_its_own_model(analyzer, text, sentence):
    result = result_of(analyzer, text)
    assert marked(text, result)[0] == [sentence] and result["warnings"] == []
    assert len(result["incivility"]["sentences"]) == 3
    assert result["toxicity"]["score"] == result_of(analyzer, sentence)["toxicity"]["score"]


def test_a_third_language_beside_it_is_left_unread(analyzer):
    text = f"{POLISH}. {CALM}"
    result = result_of(analyzer, text, thresholds={"tone": 0, "incivility": 0})
    assert (marked(text, result)[0], result["warnings"]) == (
        [CALM],
        ["partly_unsupported_language"],
    )


def test_sentences_and_spans_need_no_spaces(analyzer):
    text = "@ann这个补丁不是一个香蕉。我觉得这个不是好主意！"
    assert marked(text, result_of(analyzer, text)) == [["这个补丁不是一个香蕉。"], ["香蕉"]]


def test_a_stated_language_chooses_the_model(analyzer):
    stated = analyzer.analyze(["Banane", ""], language="de-AT")
    assert readers(stated) == ["multilingual"]
    assert [result["warnings"] for result in stated["results"]] == [[], ["no_prose"]]
    assert stated["results"][0]["toxicity"]["label"] == "toxic"
    assert readers(analyzer.analyze([THANKS], language="de")) == ["multilingual"]


@pytest.mark.parametrize("stated", ["en", "pl"])
def test_a_stated_language_hides_no_abuse_in_a_covered_one(analyzer, stated):
    result = result_of(analyzer, RUDE, language=stated)
    assert (result["language"], result["toxicity"]["label"]) == (stated, "toxic")
    assert marked(RUDE, result)[0] == [RUDE]


def test_an_english_sentence_with_a_foreign_word_is_read_by_both_and_listed_once(analyzer):
    text = "You are a fucking idiot and you know it, 香蕉."
    answer = analyzer.analyze([text])
    (result,) = answer["results"]
    assert readers(answer) == ["toxicity", "multilingual"]
    assert (result["language"], result["warnings"], marked(text, result)[0]) == ("en", [], [text])
    assert len(result["incivility"]["sentences"]) == 1


@pytest.mark.parametrize("abuse", [ABUSE, RUDE])
@pytest.mark.parametrize("place", ["> {}", "```\n{}\n```", "-----Original Message-----\n{}"])
def test_quoted_abuse_leaves_a_trace_and_moves_no_score(analyzer, place, abuse):
    text = f"{THANKS}\n\n{place.format(abuse)}"
    result = result_of(analyzer, text)
    quoted = [text[span["start"] : span["end"]] for span in result.pop("quoted_spans")]
    assert quoted and all(words in abuse for words in quoted)
    # The quotation takes the text past the tone step.
    assert result == result_of(analyzer, THANKS, tone_step=False) | {"warnings": ["quoted_abuse"]}


def test_a_harmless_quotation_changes_nothing(analyzer):
    text = f"{THANKS}\n\n> Could you add a test for this?\n\n```\nkill -9 $PID\n```"
    assert result_of(analyzer, text) == result_of(analyzer, THANKS)


def test_a_language_that_no_model_covers_costs_no_pass(analyzer):
    model = analyzer.model("toxicity")
    assert model.preprocess(POLISH).pieces == []
    (output,) = model.read([POLISH])
    assert set(output["scores"].values()) == {0} and output["warnings"] == ["unsupported_language"]


def test_a_text_is_prepared_once_for_all_models_and_is_not_kept(analyzer, monkeypatch):
    made = []

    def prepare(text, version, **options):
        made.append(text)
        return real(text, version, **options)

    real = comments.prepare
    monkeypatch.setattr(comments, "prepare", prepare)
    assert len(analyzer.analyze([ABUSE, THANKS])["models"]) == 3
    assert made == [ABUSE, THANKS]
    analyzer.analyze([ABUSE])
    assert made == [ABUSE, THANKS, ABUSE]


def test_its_scores_are_judged_by_its_own_thresholds(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    file = tmp_path / "multilingual" / "manifest.json"
    manifest = json.loads(file.read_bytes())
    manifest["thresholds"]["toxic"] = 1
    manifest["config"]["sensitivities"] = {"sensitive": {"toxic": 0}}
    file.write_text(json.dumps(manifest))
    analyzer = Analyzer(tmp_path, device="cpu", threads=1)

    def flags(*texts, **options):
        results = analyzer.analyze(texts, ["toxicity"], **options)["results"]
        return [result["toxicity"]["label"] == "toxic" for result in results]

    assert flags(RUDE, f"{RUDE} {THANKS}", f"{RUDE} {ABUSE}") == [False, False, True]
    assert flags(THANKS, f"{THANKS} {CALM}", sensitivity="sensitive") == [False, True]
    assert flags(RUDE, thresholds={"toxicity": 0.5}) == [True]


def test_a_score_does_not_depend_on_its_batch(analyzer):
    texts = [THANKS, RUDE, f"{CALM} {ABUSE}", POLISH, CALM * 40, "这个补丁不是一个香蕉。"]
    assert analyzer.analyze(texts)["results"] == [result_of(analyzer, text) for text in texts]


def test_the_three_detectors_share_its_weights_and_a_damaged_folder_is_named(tmp_path):
    models = loading.load_multilingual(STORED, EngineOptions("cpu"))
    assert len(models) == 3 and len({id(model._engine) for model in models.values()}) == 1
    shutil.copytree(STORED.parent / "encoder" / "toxicity", tmp_path / "multilingual")
    with pytest.raises(BadArtifact, match="'multilingual'"):
        loading.load_multilingual(tmp_path)


def test_it_counts_in_a_thread(analyzer):
    request = ThreadsRequest(threads=[{"messages": [{"text": CALM}, {"text": RUDE}]}])
    answer = ThreadAssessor().assess_locally(request, analyzer)
    (thread,) = answer["results"]
    assert (thread["first_flagged"], thread["constructive"]["label"]) == (1, "not_constructive")
    assert readers(answer) == ["multilingual"]


@pytest.fixture(scope="module")
def served():
    with running_service({"COMITY_MODELS": STORED, "COMITY_THREADS": 1}) as service:
        yield service


def test_the_service_answers_as_the_analyzer_does(served, analyzer):
    texts = [RUDE, f"{CALM} {ABUSE} {POLISH}", f"{CALM} {THANKS} " * 80]
    with Client(served.url) as client:
        for language in (None, "de", "en", "pl"):
            assert client.analyze(texts, language=language) == analyzer.analyze(
                texts, language=language
            )
        described = client.models()["models"]["multilingual"]
    assert described["languages"] == ["de", "zh"]
    assert {"tone", "incivility", "toxicity", "threat"} <= described["thresholds"].keys()


@pytest.mark.parametrize(
    ("asked", "used", "read_as"),
    [([], ["de"], "de"), (["pl", "en", "de-DE"], ["en", "de-DE"], "de"), (["en"], ["en"], "de")],
)
def test_perspective_scores_a_covered_language(served, analyzer, asked, used, read_as):
    request = {"comment": {"text": RUDE}, "requestedAttributes": {"TOXICITY": {}}}
    request |= {"languages": asked, "spanAnnotations": True}
    answer = httpx.post(f"{served.url}/v1alpha1/comments:analyze", json=request, timeout=60).json()
    assert (answer["languages"], answer["detectedLanguages"]) == (used, ["de"])
    expected = result_of(analyzer, RUDE, language=read_as)["toxicity"]["score"]
    scores = answer["attributeScores"]["TOXICITY"]
    assert scores["summaryScore"]["value"] == scores["spanScores"][0]["score"]["value"] == expected
