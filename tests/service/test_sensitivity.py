"""A sensitivity, from a request or a setting, on a real service."""

import pytest

from comity import Client
from comity.api.detectors import SENSITIVITIES
from comity.errors import BadInput
from tests.servers import running_service

# Rudeness of every degree, so that some of it falls between the thresholds.
OPENINGS = ["I think", "Sorry, but", "Honestly,", "As usual,", "Seriously,", "Come on,", "Wow,"]
SUBJECTS = ["this change", "your patch", "your answer"]
VERDICTS = ["is unclear", "is wrong", "is annoying", "makes no sense", "is sloppy", "is a mess"]
VERDICTS += ["is pointless", "is a waste of time", "is ridiculous", "is a joke", "is garbage"]
TEXTS = [f"{a} {b} {c}." for a in OPENINGS for b in SUBJECTS for c in VERDICTS]


def test_each_sensitivity_labels_by_the_thresholds_that_the_service_lists(service):
    flagged = []
    with Client(service.url) as client:
        model = client.models()["models"]["incivility"]
        assert model["thresholds"] == model["sensitivities"]["balanced"]["thresholds"]
        for sensitivity in SENSITIVITIES:
            threshold = model["sensitivities"][sensitivity]["thresholds"]["incivility"]
            results = client.incivility(TEXTS, sensitivity=sensitivity)["results"]
            labels = [result["incivility"]["label"] == "uncivil" for result in results]
            assert labels == [result["incivility"]["score"] >= threshold for result in results]
            messages = [{"text": text} for text in TEXTS]
            (thread,) = client.threads([{"messages": messages}], sensitivity=sensitivity)["results"]
            flagged.append((sum(labels), sum(role["uncivil"] for role in thread["roles"].values())))
        with pytest.raises(BadInput, match="sensitivity"):
            client.toxicity(["a"], sensitivity="paranoid")
    for precise, balanced, sensitive in zip(*flagged, strict=True):
        assert precise < balanced < sensitive


def test_the_setting_is_the_default_and_a_stated_threshold_wins():
    settings = {"COMITY_SENSITIVITY": "Precise", "COMITY_THRESHOLDS": "toxicity=0.11"}
    with running_service(settings) as server, Client(server.url) as client:
        models = client.models()["models"]
        precise = models["incivility"]["sensitivities"]["precise"]["thresholds"]
        assert models["incivility"]["thresholds"] == precise
        assert models["toxicity"]["thresholds"]["toxicity"] == 0.11
        assert client.incivility(TEXTS) == client.incivility(TEXTS, sensitivity="precise")
