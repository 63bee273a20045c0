"""`comity gpu-check`."""

import re
import time
from functools import partial

import pytest

from comity.cli import main
from comity.inference import engine
from comity.offline.gpu import speed
from tests.bots.conftest import command  # noqa: F401
from tests.service.test_manual import first_example


@pytest.fixture
def check(gpu, command, monkeypatch):  # noqa: F811
    # Float16 is slow on a CPU.
    monkeypatch.setitem(engine._BATCH_TOKENS, "cuda", 32)
    monkeypatch.setattr(speed, "_COMMENTS_IN_A_CALL", (1, 3))
    return partial(command, main, "gpu-check", "--comments", 12, "--seconds", 0)


def test_agreement_and_speed_are_reported_and_a_missing_baseline_is_explained(check, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    code, out, err = check()

    assert code == 0 and out.startswith("Tesla T4, compute capability 7.5")
    assert re.search(r"^toxicity: toxic +0\.0\d+ .* ok$", out, re.MULTILINE)
    timed = re.findall(r"^(\w+)-\w{10} +(\d+) ", out, re.MULTILINE)
    english = [(name, size) for name in ("tone", "incivility", "toxicity") for size in "13"]
    assert [row for row in timed if row[0] != "multilingual"] == english
    assert re.fullmatch("warning: BERT-base was not measured: PyTorch .* the GPU\n", err)


def test_scores_that_differ_fail_the_check(gpu, check):
    gpu.alter = lambda logits: -logits
    code, out, err = check()

    assert code == 3 and "DIFFERS" in out and "Speed" not in out
    assert err.startswith("error: the GPU's scores differ from the CPU's for tone_bearing")


def test_speed_is_comments_over_the_time_that_their_calls_took(monkeypatch):
    clock = [0.0]

    def score(batch):
        clock[0] += (1 + 15 * (batch == ["slow"])) / 64

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    single, batched = speed.measure(score, ["quick"] * 16 + ["slow"], seconds=5)

    assert single == (1, 170, 34, 1000 / 64, 250)
    assert batched == (50, 320, 3200, 1000 / 64, 1000 / 64)


def test_the_baseline_times_a_real_network(tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    from comity_training.research.bert_speed import time_bert

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "fine"]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(
        tmp_path
    )
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=6, num_hidden_layers=1, **shape)).save_pretrained(tmp_path)

    speeds = time_bert(str(tmp_path), ["fine " * 600, *["fine"] * 49], 0, "cpu")

    assert [(one.comments_in_a_call, one.calls) for one in speeds] == [(1, 1), (50, 1)]


def test_the_manuals_check_passes_on_a_working_card(check):
    (flags,) = re.findall(r"^comity gpu-check (.*)$", first_example("gpu.md"), re.MULTILINE)
    code, out, err = check(*flags.split())

    assert (code, err) == (0, "") and "DIFFERS" not in out
