"""Writing a network as a model folder, and reading one back to train it further."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import expit
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel

from comity.artifacts import Manifest, verify_model, write_manifest
from comity.errors import BadInput, InferenceFailed
from comity.heads import MAIN_HEAD
from comity.inference.encoder import TOKENIZER, EncoderModel
from comity.inference.engine import Engine
from comity.inference.model import EngineOptions
from comity.inference.windows import WindowCutter
from comity.text import PREPARATION_VERSION
from comity_training.encoder.calibration import Decisions
from comity_training.encoder.examples import Example, marked_sentences
from comity_training.encoder.fit import predict
from comity_training.encoder.graph import write_graphs
from comity_training.encoder.network import Network
from comity_training.encoder.weights import read_weights

_MAX_MEAN_DIFFERENCE = 0.02
_MAX_CHANGED_LABELS = 0.03
_CLEAR_MARGIN = 0.02
_SHAPE = ("num_hidden_layers", "num_attention_heads", "intermediate_size", "layer_norm_eps")


def export(
    network: Network,
    folder: Path,
    detector: str,
    decisions: Decisions,
    texts: Sequence[str],
    provenance: Mapping[str, Any],
    languages: Sequence[str] = (),
) -> Manifest:
    """Write the folder, and refuse it unless it scores `texts` as the network does."""
    network.cutter.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    description: dict[str, Any] = {
        "name": detector,
        "kind": "encoder",
        "files": [TOKENIZER, *write_graphs(network, folder)],
        "thresholds": decisions.thresholds,
        "config": _config(network, decisions),
    }
    if languages:
        description["config"]["languages"] = list(languages)
    served = EncoderModel(folder, write_manifest(folder, **description), EngineOptions("cpu"))
    agreement = check_agreement(network, served, texts)
    return write_manifest(folder, **description, provenance={**provenance, "agreement": agreement})


def open_engine(network: Network, options: EngineOptions) -> Engine:
    """Run a network as serving would, without keeping an export."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        files, config = write_graphs(network, folder), _config(network, Decisions())
        manifest = write_manifest(folder, name="", kind="encoder", files=files, config=config)
        return Engine(folder, manifest, options)


def _config(network: Network, decisions: Decisions) -> dict[str, Any]:
    shape = network.encoder.config
    return {
        "preparation_version": PREPARATION_VERSION,
        "max_tokens": network.cutter.max_tokens,
        "columns": {head: column.start for head, column in network.columns.items()},
        "hidden_size": shape.hidden_size,
        **{name: getattr(shape, name) for name in _SHAPE},
        "exit_layer": network.exit_layer,
        "exit_logits": decisions.exit_logits,
        "sensitivities": decisions.sensitivities,
    }


def check_agreement(network: Network, served: EncoderModel, texts: Sequence[str]) -> dict[str, Any]:
    """How far rounding and the early exit move the main head. Raises if that is too far."""
    head = MAIN_HEAD.get(served.info["name"], "toxic")
    examples = {text: Example("", 0, marked_sentences(served.prepare(text)), ()) for text in texts}
    examples = {text: example for text, example in examples.items() if example.sentences}
    column = network.columns[head].start
    source = expit([own[-1, :, column].max() for own in predict(network, list(examples.values()))])
    scores = np.array([reading["scores"][head] for reading in served.read(list(examples))])
    threshold, differences = served.info["thresholds"][head], np.abs(source - scores)
    changed = (source >= threshold) != (scores >= threshold)
    clearly_changed = (changed & (differences > _CLEAR_MARGIN)).sum()
    if not differences.mean() <= _MAX_MEAN_DIFFERENCE or clearly_changed > max(
        1, _MAX_CHANGED_LABELS * len(scores)
    ):
        raise InferenceFailed(
            f"the export disagrees with its source: scores differ by {differences.mean():.3f} on "
            f"average, and {changed.sum()} of {len(scores)} labels changed"
        )
    return {
        "texts": len(scores),
        "mean_difference": round(float(differences.mean()), 4),
        "largest_difference": round(float(differences.max()), 4),
        "changed_labels": int(changed.sum()),
    }


def reopen(folder: Path, heads: Sequence[str] | None = None) -> tuple[Network, Decisions]:
    """An exported model as a network; with `heads`, just those, new ones untrained."""
    manifest = verify_model(folder)
    if manifest.kind != "encoder":
        raise BadInput(f"{folder} holds a model of kind {manifest.kind!r}, not an encoder")
    config = manifest.config
    cutter = WindowCutter.of(Tokenizer.from_file(str(folder / TOKENIZER)), config["max_tokens"])
    shape = BertConfig(
        vocab_size=cutter.tokenizer.get_vocab_size(),
        hidden_size=config["hidden_size"],
        max_position_embeddings=config["max_tokens"],
        attention_probs_dropout_prob=0.0,
        **{name: config[name] for name in _SHAPE},
    )
    encoder = BertModel(shape, add_pooling_layer=False)
    stored = Network(encoder, cutter, config["columns"], config["exit_layer"])
    read_weights(stored, [folder / file for file in manifest.files if file.endswith(".onnx")])
    network = stored.reshaped(heads or config["columns"], config["exit_layer"])
    return network, Decisions(
        dict(manifest.thresholds), config.get("sensitivities", {}), dict(config["exit_logits"])
    )
