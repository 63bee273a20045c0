"""Writing a network as a model folder, and reading one back to train it further."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from transformers import BertConfig, BertModel

from comity.artifacts import Manifest, verify_model, write_manifest
from comity.errors import BadInput, InferenceFailed
from comity.heads import MAIN_HEAD
from comity.inference.blended import BlendedModel
from comity.inference.encoder import TOKENIZER, load_cutter
from comity.inference.lexical import LEXICAL, LexicalModel
from comity.inference.model import EngineOptions
from comity.text import PREPARATION_VERSION
from comity_training.data.table import Label
from comity_training.encoder.calibration import Decisions, Readings
from comity_training.encoder.examples import KIND_HEADS
from comity_training.encoder.graph import write_graphs
from comity_training.encoder.network import SETTINGS, Network
from comity_training.encoder.weights import read_weights

_AGREEMENT_TEXTS = 300
_MAX_MEAN_DIFFERENCE = 0.02
_MAX_CHANGED_LABELS = 0.03
_CLEAR_MARGIN = 0.02
_SHAPE = (
    *("hidden_size", "num_hidden_layers", "num_attention_heads"),
    *("intermediate_size", "layer_norm_eps"),
)


def export(
    folder: Path,
    name: str,
    network: Network,
    lexical: tuple[NDArray[np.int16], list[float]] | None,
    decisions: Decisions,
    rows: Sequence[Label],
    provenance: Mapping[str, Any],
    languages: Sequence[str] = (),
) -> Manifest:
    """Write the folder, and refuse it unless it scores a sample of `rows` as the network does."""
    network.cutter.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    files = [TOKENIZER, *write_graphs(network, folder)]
    columns = {head: column for column, head in enumerate(network.heads) if head not in KIND_HEADS}
    if KIND_HEADS[0] in network.heads:
        columns["kind"] = network.heads.index(KIND_HEADS[0])
    config: dict[str, Any] = {
        "preparation_version": PREPARATION_VERSION,
        "max_tokens": network.cutter.max_tokens,
        "columns": columns,
        **{key: getattr(network.encoder.config, key) for key in _SHAPE},
        "blend": decisions.blend,
        "sensitivities": decisions.sensitivities,
    }
    if lexical is not None:
        np.save(folder / LEXICAL, lexical[0])
        files.append(LEXICAL)
        config["lexical"] = {"biases": lexical[1], "cleared_below": decisions.cleared_below}
    if languages:
        config["languages"] = list(languages)
    description: dict[str, Any] = {"name": name, "kind": "blended", "files": files}
    description |= {"thresholds": decisions.thresholds, "config": config}

    options = EngineOptions("cpu", first_stage=False)
    served = BlendedModel(folder, write_manifest(folder, **description), options)
    rows = rows[:: max(1, len(rows) // _AGREEMENT_TEXTS)]
    readings = Readings(network, lexical and LexicalModel(*lexical), [row.text for row in rows])
    rows, head = readings.readable(rows), MAIN_HEAD.get(name, "toxic")
    agreement = _agreement(
        expit(readings.texts(head, decisions.blend[head], rows)),
        np.array([output["scores"][head] for output in served.read([row.text for row in rows])]),
        decisions.thresholds[head],
    )
    return write_manifest(folder, **description, provenance={**provenance, "agreement": agreement})


def _agreement(source: NDArray[Any], served: NDArray[Any], threshold: float) -> dict[str, Any]:
    """How far rounding moves the main head. Raises if that is too far."""
    differences, changed = np.abs(source - served), (source >= threshold) != (served >= threshold)
    clearly_changed = (changed & (differences > _CLEAR_MARGIN)).sum()
    allowed = max(1, _MAX_CHANGED_LABELS * len(served))
    if not differences.mean() <= _MAX_MEAN_DIFFERENCE or clearly_changed > allowed:
        raise InferenceFailed(
            f"the export disagrees with its source: scores differ by {differences.mean():.3f} on "
            f"average, and {changed.sum()} of {len(served)} labels changed"
        )
    return {
        "texts": len(served),
        "mean_difference": round(float(differences.mean()), 4),
        "largest_difference": round(float(differences.max()), 4),
        "changed_labels": int(changed.sum()),
    }


def reopen(folder: Path) -> Network:
    """An exported encoder as a network again."""
    manifest = verify_model(folder)
    config = manifest.config
    if manifest.kind not in ("blended", "encoder") or config.get("exit_layer"):
        raise BadInput(f"training cannot carry on from the model in {folder}")
    cutter = load_cutter(folder, manifest)
    shape = BertConfig(
        vocab_size=cutter.tokenizer.get_vocab_size(),
        max_position_embeddings=config["max_tokens"],
        **{key: config[key] for key in _SHAPE},
        **SETTINGS,
    )
    names = sorted(config["columns"], key=config["columns"].get)
    heads = [head for name in names for head in (KIND_HEADS if name == "kind" else [name])]
    network = Network(BertModel(shape, add_pooling_layer=False), cutter, heads)
    read_weights(network, [folder / file for file in manifest.files if file.endswith(".onnx")])
    return network
