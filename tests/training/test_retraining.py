"""Correcting the bundled models by a community's decisions."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

from comity import Analyzer
from comity.artifacts import find_model, verify_model
from comity.errors import BadInput
from comity_training.cli.commands.train import train
from comity_training.data.behaviour import load_behaviour
from tests.inference.test_artifacts import STORED
from tests.training.tiny import MARKER, sentences, write_labels

THINGS = ["parser", "cache", "installer", "linker", "scheduler", "router", "shader", "wrapper"]
# This community calls its own old code names, and minds only when people are called them.
TOLERATED = ["The {} {} is utter garbage.", "The {} {} is a pile of crap.", "Worthless {} {}."]
CONFIRMED = ["You idiot, you broke the {} {}.", "Whoever wrote the {} {} is a moron."]


def comments(patterns, count, seed):
    rng = random.Random(seed)
    ages = ["old", "legacy", "ancient", "first", "retired", "previous", "original", "early"]
    every = [one.format(age, thing) for one in patterns for age in ages for thing in THINGS]
    # Decisions and the comments that test them are kept apart.
    return rng.sample(every[seed % 2 :: 2], count)


def decisions(path, dismissed, confirmed):
    rows = [(text, 0) for text in comments(TOLERATED, dismissed, 0)]
    rows += [(text, 1) for text in comments(CONFIRMED, confirmed, 0)]
    path.write_text("text,incivility\n" + "".join(f'"{text}",{label}\n' for text, label in rows))
    return path


def flagged(models, texts):
    return np.mean([one["flagged"] for one in Analyzer(models).analyze(texts)["results"]])


def test_dismissed_flags_stop_and_other_abuse_is_kept(tmp_path, capsys):
    train("incivility", tmp_path / "models", own=decisions(tmp_path / "own.csv", 90, 60))
    printed = capsys.readouterr()
    assert "| Yours, labelled no | 90 |" in printed.out and "warning" not in printed.err

    alike = comments(TOLERATED, 60, 1)
    assert flagged(None, alike) > 0.6
    assert flagged(tmp_path / "models", alike) < 0.2
    assert flagged(tmp_path / "models", comments(CONFIRMED, 40, 1)) == 1
    grave = [case.text for case in load_behaviour() if case.kind in ("threat", "hate", "severe")]
    assert flagged(tmp_path / "models", grave) >= flagged(None, grave) - 0.03
    assert flagged(tmp_path / "models", ["Thanks a lot!", "Great work, merged."]) == 0


def test_a_handful_of_confirmed_flags_is_too_few_to_tell(tmp_path, capsys):
    train("incivility", tmp_path / "models", own=decisions(tmp_path / "own.csv", 90, 6))
    assert "too few to tell whether it is better: 6 rows say yes" in capsys.readouterr().err


def test_the_commands_teach_a_new_word_twice_over_and_measure_it(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "comity_training", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    first, second = write_labels(tmp_path / "a.csv"), write_labels(tmp_path / "b.csv", "walnut")
    train("toxicity", tmp_path / "first", own=first)
    run("train", "toxicity", "--own", second, "--output", "mine", "--start-from", "first/toxicity")
    printed = run("evaluate", "toxicity", "--own", second, "--models", "mine", "--json").stdout
    figures = {line["measure"]: line for line in map(json.loads, printed.splitlines())}
    assert figures["toxicity F1"]["value"] > 0.9

    results = Analyzer(tmp_path / "mine").analyze(sentences(20, MARKER, seed=9), ["toxicity"])
    assert np.mean([one["toxicity"]["label"] == "toxic" for one in results["results"]]) > 0.8
    parent = verify_model(tmp_path / "mine" / "toxicity").provenance["started_from"]
    assert parent == verify_model(tmp_path / "first" / "toxicity").version


@pytest.mark.parametrize(
    ("start", "cause"),
    [(STORED / "toxicity", "start from the bundled model"), (find_model("tone"), "holds a tone")],
)
def test_a_model_that_cannot_be_corrected_is_explained(tmp_path, start, cause):
    with pytest.raises(BadInput, match=cause):
        train(
            "toxicity", tmp_path / "models", own=write_labels(tmp_path / "a.csv"), start_from=start
        )
