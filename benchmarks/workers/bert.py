"""The papers' stack: BERT-base in transformers pipelines, one text at a time.

An order's settings are the number of pipelines that read each text, PyTorch's threads and the
number type. An argument names the model; without one the heads are untrained, which changes no
arithmetic. A text is cut at 512 tokens, where Comity reads on.
"""

import sys
from copy import deepcopy
from functools import cache
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from benchmarks.workers.loop import Work, serve

BERT_BASE = "google-bert/bert-base-uncased"


def main(name: str = BERT_BASE) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name)

    @cache
    def classifier(number: int, dtype: str) -> Any:
        own = deepcopy(model).to(getattr(torch, dtype))
        return pipeline("text-classification", model=own, tokenizer=tokenizer, device="cpu")

    def prepare(pipelines: int, threads: int, dtype: str = "float32") -> Work:
        torch.set_num_threads(threads)
        classifiers = [classifier(number, dtype) for number in range(pipelines)]
        return lambda texts: [
            classify(text, truncation=True, max_length=512)
            for text in texts
            for classify in classifiers
        ]

    serve(prepare)


if __name__ == "__main__":
    main(*sys.argv[1:])
