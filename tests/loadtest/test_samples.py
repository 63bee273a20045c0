from itertools import islice
from statistics import median

import pytest

from comity.api.accounts import Account
from comity.bots.classifier import BotClassifier
from comity.errors import BadInput
from comity.loadtest import routes, samples


def test_comments_are_distinct_repeatable_and_of_varied_length():
    comments = samples.comments(2000, seed=1)
    lengths = sorted(map(len, comments))
    assert len(set(comments)) == 2000
    assert comments == samples.comments(2000, seed=1) != samples.comments(2000, seed=2)
    assert lengths[0] < 20 and 60 < median(lengths) < 160 and lengths[-1] > 500
    assert not any("{" in comment for comment in comments)


def test_accounts_hold_enough_activity_for_the_model_to_run():
    accounts = [Account(**account) for account in islice(samples.accounts(), 10)]
    results = BotClassifier().classify_offline(accounts)["results"]
    assert {result["type"] for result in results} <= {"Bot", "Human"}


def test_a_large_file_is_sampled_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "MAX_TEXTS", 50)
    path = tmp_path / "texts.txt"
    path.write_text("".join(f"comment {n}\n" for n in range(1000)))
    numbers = {int(text.split()[1]) for text in routes.sample_file(path, None, seed=0)}
    assert len(numbers) == 50 and min(numbers) < 200 and max(numbers) > 800


def test_a_file_without_text_is_refused(tmp_path):
    path = tmp_path / "texts.jsonl"
    path.write_text('{"text": " "}\n')
    with pytest.raises(BadInput, match="holds no text"):
        routes.sample_file(path, "text", seed=0)


def test_routes_are_known_by_name_or_path():
    chosen = routes.choose_routes(["/v1/toxicity", "Tone, toxicity"], batch=1, grpc=False)
    assert chosen == ["toxicity", "tone"]


def test_half_a_surrogate_pair_in_a_file_can_be_sent_over_grpc(tmp_path):
    path = tmp_path / "texts.jsonl"
    path.write_text('{"text": "cut \\ud83d"}\n')
    texts = routes.sample_file(path, None, seed=0)
    (request,) = routes.encode("tone", texts, batch=1, grpc=True, seed=0)
    assert "cut \ufffd".encode() in request.body
