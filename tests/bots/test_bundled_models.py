"""The bundled models against their recipes and the paper's test accounts."""

import math

import pytest

from comity.api.accounts import FEATURE_NAMES, Account, BotOptions
from comity.artifacts import CARD, bundled_models, verify_model
from comity.bots.inputs import Inputs
from comity_training.bots.accounts import load_public
from comity_training.bots.recipe import load_bot_recipe
from comity_training.metrics import weighted_f1

MODELS = ["bots", "bots-login"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_from_its_recipe(name):
    manifest = verify_model(bundled_models() / name)
    features = set(Inputs(**manifest.config).sources)
    assert (manifest.provenance["classifier"], manifest.provenance["parameters"], features) in [
        (candidate.classifier, candidate.parameters, set(candidate.features))
        for candidate in load_bot_recipe(name).candidates()
    ]
    assert manifest.version in (bundled_models() / name / CARD).read_text("utf-8")


@pytest.mark.parametrize(("name", "least"), [("bots", 0.89), ("bots-login", 0.948)])
def test_a_model_trained_on_the_train_file_keeps_its_accuracy(public_data, classifier, name, least):
    train, test = (load_public(public_data("bimbas"), part) for part in ("train", "test"))
    assert verify_model(bundled_models() / name).provenance["training_digest"] == train.digest()
    assert len(test) == 860 and not set(train.logins) & set(test.logins)
    accounts = [
        Account(
            login=login,
            features={
                feature: None if math.isnan(value) else value
                for feature, value in zip(FEATURE_NAMES, row, strict=False)
            },
        )
        for login, row in zip(test.logins, test.table.tolist(), strict=True)
    ]
    answer = classifier.classify_offline(accounts, BotOptions(use_login=name == "bots-login"))
    types = [result["type"] for result in answer["results"]]
    assert set(types) == {"Bot", "Human"}
    assert weighted_f1(test.labels, [kind == "Bot" for kind in types]) >= least
