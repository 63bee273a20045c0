"""The papers' stack: BERT-base in transformers pipelines, one text at a time.

Arguments: the number of pipelines that read each text, and PyTorch's threads. The heads are
untrained, which changes no arithmetic. A text is cut at 512 tokens, where Comity reads on.
"""

import sys
from copy import deepcopy

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from benchmarks.workers.loop import serve

BERT_BASE = "google-bert/bert-base-uncased"


def main(copies: int, threads: int) -> None:
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(BERT_BASE)
    model = AutoModelForSequenceClassification.from_pretrained(BERT_BASE)
    pipelines = [
        pipeline("text-classification", model=deepcopy(model), tokenizer=tokenizer, device="cpu")
        for _ in range(copies)
    ]
    serve(
        lambda texts: [
            classify(text, truncation=True, max_length=512)
            for text in texts
            for classify in pipelines
        ]
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
