"""Write a classifier of the shape of Comity's toxicity model, for infinity-emb to serve.

It runs in infinity-emb's environment. Arguments: a tokenizer's name, the shape as JSON, and a
folder. The weights are random, which changes no arithmetic.
"""

import json
import sys
from pathlib import Path

from onnxruntime.quantization import quantize_dynamic
from optimum.onnxruntime import (  # type: ignore[import-not-found]
    ORTModelForSequenceClassification,
    ORTOptimizer,
)
from optimum.onnxruntime.configuration import OptimizationConfig  # type: ignore[import-not-found]
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification


def main(tokenizer: str, shape: str, folder: Path) -> None:
    # Without named labels, infinity-emb takes it for a reranker.
    config = BertConfig(**json.loads(shape), id2label={0: "not_toxic", 1: "toxic"})
    BertForSequenceClassification(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)

    exported = ORTModelForSequenceClassification.from_pretrained(folder, export=True)
    fusions = OptimizationConfig(optimization_level=2)
    ORTOptimizer.from_pretrained(exported).optimize(fusions, folder, file_suffix="")
    floats = {"DefaultTensorType": 1}
    quantize_dynamic(folder / "model.onnx", folder / "model_quantized.onnx", extra_options=floats)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
