"""Write a classifier of the shape of Comity's toxicity model, for infinity-emb to serve.

It runs in infinity-emb's environment. Arguments: the shape as JSON, and a folder, which gets the
model for PyTorch, for ONNX Runtime, and for ONNX Runtime in 8 bits. The weights are random, which
changes no arithmetic. The tokenizer is BERT-base's, which is also MiniLM's.
"""

import json
import shutil
import sys
from pathlib import Path

from onnxruntime.quantization import quantize_dynamic
from optimum.onnxruntime import (  # type: ignore[import-not-found]
    ORTModelForSequenceClassification,
    ORTOptimizer,
)
from optimum.onnxruntime.configuration import OptimizationConfig  # type: ignore[import-not-found]
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

from benchmarks.workers.bert import BERT_BASE


def main(shape: str, folder: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(BERT_BASE)
    torch, onnx, int8 = folder / "torch", folder / "onnx", folder / "int8"
    BertForSequenceClassification(BertConfig(**json.loads(shape))).save_pretrained(torch)
    tokenizer.save_pretrained(torch)

    exported = ORTModelForSequenceClassification.from_pretrained(torch, export=True)
    fusions = OptimizationConfig(optimization_level=2)
    ORTOptimizer.from_pretrained(exported).optimize(fusions, onnx, file_suffix="")
    tokenizer.save_pretrained(onnx)

    shutil.copytree(onnx, int8)
    quantize_dynamic(
        onnx / "model.onnx", int8 / "model.onnx", extra_options={"DefaultTensorType": 1}
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
