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
    texts = [THANKS, ABUSE, "Thanks, Jürgen Müller and 王小明!", "", POLISH]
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
    assert readers(analyzer.analyze([RUDE], language="en")) == ["toxicity"]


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
