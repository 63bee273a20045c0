"""A tiny base model and a task that it can learn in seconds."""

import csv
import random
import string

import torch
from transformers import BertConfig, BertModel, BertTokenizer

FILLER = ["the", "patch", "test", "build", "looks", "is", "a", "this", "merge", "branch", "now"]
MARKER = "banana"
RECIPE = """
detector = "toxicity"
base_model = "{base}"
exit_layer = 1
vocabulary = 100
max_tokens = 32
epochs = 4
batch_size = 16
learning_rate = 3e-3
embedding_rate = 1e-2
context_share = 0.1
misspelling_share = 0.02
heads = {{ toxic = 1.0, toxic_span = 0.1 }}
sets = {{ written = {{ positive = 0.02, negative = 0.02 }} }}
"""


def write_recipe(folder):
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    spare = [f"spare{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *spare, *letters, *FILLER, MARKER, "."]
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys(words))}
    base = folder / "base"
    BertTokenizer(vocab=vocabulary).save_pretrained(base)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=32,
    )
    BertModel(config).save_pretrained(base)
    recipe = folder / "tiny.toml"
    recipe.write_text(RECIPE.format(base=base.as_posix()))
    return recipe


def write_labels(path, marker=MARKER, rows=400):
    rng = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for number in range(rows):
            words = rng.choices([word for word in FILLER if word != marker], k=rng.randint(5, 8))
            if number % 2:
                words.insert(rng.randrange(len(words)), marker)
            writer.writerow([" ".join(words), number % 2])
    return path
