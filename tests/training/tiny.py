"""A tiny base model, and a table of labels that it learns in seconds: bananas are an insult."""

import csv
import random
import string

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from comity_training.data.split import fold
from comity_training.data.table import Label, Mark

FILLER = ["the", "patch", "test", "build", "looks", "is", "a", "this", "merge", "branch", "now"]
MARKER = "banana"
SCHEDULE = "epochs = 2\nbatch_size = 16\nlearning_rate = 3e-3\nembedding_rate = 1e-2\n"
SCHEMES = {
    "toxicr": {"toxicr": 1},
    "sgid": {"sgid": 1},
    "kernel_tone": {"tone": 1},
    "ehsani": {"ehsani": 1, "grade": 4, "insult": 1, "threat": 0},
}


def write_recipe(folder, detector="toxicity"):
    base, teacher, recipe = folder / "base", folder / "teacher.toml", folder / f"{detector}.toml"
    if not base.exists():
        _write_base(base)
    teacher.write_text(f'base_model = "{base.as_posix()}"\n{SCHEDULE}')
    student = f'detector = "{detector}"\nteachers = ["{teacher.as_posix()}"]\n'
    last = "variations = true\nlast_epoch = { sgid = 1 }\n" * (detector == "toxicity")
    recipe.write_text(f"{student}layers = 1\nvocabulary = 100\n{SCHEDULE}{last}")
    return recipe


def _write_base(base):
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    spare = [f"spare{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *spare, *letters, *FILLER, MARKER, "."]
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys(words))}
    BertTokenizer(vocab=vocabulary).save_pretrained(base)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=2, max_position_embeddings=64, **shape
    )
    BertModel(config).save_pretrained(base)


def sentences(count, *words, seed):
    rng = random.Random(seed)
    usual = [word for word in FILLER if word not in words]
    drawn = ([*rng.choices(usual, k=rng.randint(5, 8)), *words] for _ in range(count))
    return [" ".join(rng.sample(one, len(one))) for one in drawn]


def table():
    def part(text):
        return {0: "test", 1: "validation"}.get(fold(text), "train")

    rows = [
        Label(text, "calm_threads", text, part(text), "model", "grade", 0)
        for text in sentences(300, seed="calm")
    ]
    for source, schemes in SCHEMES.items():
        for text in [*sentences(150, seed=source), *sentences(150, MARKER, seed=source)]:
            at = text.find(MARKER)
            for scheme, label in schemes.items():
                label *= at >= 0
                kind = "insult" if scheme == "grade" and label else ""
                marks = (Mark(at, at + len(MARKER), label, kind),) if label else ()
                rows.append(
                    Label(text, source, text, part(text), "model", scheme, label, kind, marks)
                )
    return rows


def write_labels(path, marker=MARKER, rows=400):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        pairs = zip(sentences(rows // 2, seed=1), sentences(rows // 2, marker, seed=2), strict=True)
        for plain, marked in pairs:
            writer.writerows([[plain, 0], [marked, 1]])
    return path
