"""The baseline of `comity gpu-check`: BERT in float16. It reads and writes one line of JSON."""

import json
import sys
from collections.abc import Sequence

import torch

from comity.offline.gpu.speed import Speed, measure

_MAX_TOKENS = 512


def time_bert(model: str, texts: Sequence[str], seconds: float, device: str) -> list[Speed]:
    """Each call is one batch, padded to its longest text. `model` is a name or a folder."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSequenceClassification.from_pretrained(model, dtype=torch.float16)
    network = network.to(device).eval()

    @torch.inference_mode()
    def score(batch: list[str]) -> list[list[float]]:
        inputs = tokenizer(
            batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
        )
        # Making a list waits for the GPU.
        return network(**inputs.to(device)).logits.softmax(-1).tolist()

    return measure(score, texts, seconds)


if __name__ == "__main__":
    task = json.load(sys.stdin)
    if not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} cannot use the GPU")
    try:
        print(json.dumps(time_bert(**task, device="cuda")))
    except OSError as error:
        sys.exit(f"cannot load {task['model']}: {' '.join(str(error).split())}")
