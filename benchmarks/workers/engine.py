"""Comity with no server, queue or JSON, on one thread. Arguments: toxicity or bots, and models."""

import sys
from pathlib import Path

from benchmarks.workers.loop import serve
from comity.api.accounts import Account
from comity.bots.classifier import BotClassifier
from comity.inference.loading import load_text_model
from comity.inference.model import EngineOptions


def main(name: str, models: Path) -> None:
    if name == "bots":
        classify = BotClassifier(models).classify_offline
        serve(lambda: lambda accounts: classify([Account(**account) for account in accounts]))
    else:
        model = load_text_model(name, models, EngineOptions("cpu", threads=1))
        serve(lambda: model.read)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
