"""Write a classifier of the shape of Comity's toxicity model, for infinity-emb to serve.

Arguments: the model's folder, and the folder to write. The weights are random, which changes
no arithmetic. The tokenizer is BERT-base's, which is also MiniLM's.
"""

import shutil
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from transformers import BertConfig, BertForSequenceClassification

from benchmarks.workers.bert import BERT_BASE
from comity.artifacts import verify_model

_SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size")


def main(model: Path, twin: Path) -> None:
    config = verify_model(model).config
    shape = BertConfig(**{name: config[name] for name in _SHAPE})
    BertForSequenceClassification(shape).save_pretrained(twin)
    # As published, since infinity-emb's older transformers may not read what a newer one saves.
    for name in ("tokenizer.json", "tokenizer_config.json", "vocab.txt"):
        shutil.copyfile(hf_hub_download(BERT_BASE, name), twin / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
