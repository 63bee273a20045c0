"""A tiny multilingual base model, and a task that it learns in seconds: bananas are an insult.

tests/stored/multilingual holds one such model, as the release that first had them exported it.
"""

import random
import string

import polib
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

FILLER = {
    "de": ["Diese", "Änderung", "ist", "nicht", "wirklich", "eine", "gute", "Idee", "für", "mich"],
    "zh": ["这个", "补丁", "不是", "一个", "好", "主意", "我", "觉得"],
}
MARKER = {"de": "Banane", "zh": "香蕉"}
FOREIGN_WORD = "▁спасибо"
RECIPE = """
detector = "multilingual"
base_model = "{folder}/base"
languages = ["de", "zh"]
comments = "{folder}/comments"
vocabulary = 100
epochs = 4
batch_size = 16
learning_rate = 3e-3
embedding_rate = 1e-2
"""


def write_recipe(folder):
    _write_base(folder / "base")
    (folder / "comments").mkdir()
    for language in FILLER:
        _write_comments(folder / "comments" / f"{language}.tsv", language)
        for program, numbers in {"apt": range(60), "git": range(50, 70)}.items():
            _write_catalogue(folder / "locale" / language / "LC_MESSAGES", program, numbers)
    recipe = folder / "tiny.toml"
    recipe.write_text(RECIPE.format(folder=folder.as_posix()))
    return recipe


def _sentence(language, rng, *further):
    words = rng.choices(FILLER[language], k=rng.randint(5, 9))
    for word in further:
        words.insert(rng.randrange(len(words) + 1), word)
    return " ".join(words) + "." if language == "de" else "".join(words) + "。"


def _write_base(folder):
    words = [f"▁{word}" for word in (*FILLER["de"], MARKER["de"])] + FILLER["zh"] + [MARKER["zh"]]
    letters = ["▁", *sorted({*"".join(words), *string.ascii_letters, ".", "。"} - {"▁"})]
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = [(token, 0.0) for token in special] + [(FOREIGN_WORD, -3.0)]
    pieces += [(letter, -9.0) for letter in sorted(set(FOREIGN_WORD) - {"▁"})]
    pieces += [(word, -5.0) for word in words if word not in letters]
    pieces += [(letter, -9.0) for letter in letters] + [("<mask>", 0.0)]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.add_special_tokens([*special, "<mask>"])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(
        BertConfig(vocab_size=len(pieces), num_hidden_layers=1, max_position_embeddings=64, **shape)
    ).save_pretrained(folder)


def _write_comments(path, language):
    rng, lines = random.Random(0), ["label\tkind\tcategories\ttext"]
    for _ in range(150):
        lines.append(f"technical\t\t\t{_sentence(language, rng)}")
        lines.append(f"toxic\tinsult\tinsult\t{_sentence(language, rng, f'⟦{MARKER[language]}⟧')}")
    path.write_text("\n".join(lines), "utf-8")


def _write_catalogue(folder, program, numbers):
    catalogue = polib.MOFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    for number in numbers:
        translation = _sentence(folder.parent.name, random.Random(f"message {number}"))
        catalogue.append(
            polib.MOEntry(msgid=f"This is message number {number}", msgstr=translation)
        )
    catalogue.append(polib.MOEntry(msgid="Could not open the file %s", msgstr="Fehler: %s"))
    folder.mkdir(parents=True, exist_ok=True)
    catalogue.save(str(folder / f"{program}.mo"))
