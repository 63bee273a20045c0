"""Loading the classifier that is to be imported, and refusing one that will not do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from comity.errors import BadInput

ARCHITECTURES = {
    "bert": "BERT",
    "roberta": "RoBERTa",
    "xlm-roberta": "XLM-R",
    "distilbert": "DistilBERT",
    "deberta": "DeBERTa",
    "deberta-v2": "DeBERTa",
    "modernbert": "ModernBERT",
}
"""By the `model_type` of config.json."""

_MAX_TOKENS = 512


@dataclass(frozen=True)
class Source:
    """A classifier in float32 on the CPU, with its tokenizer."""

    model: Any
    tokenizer: Any

    @property
    def max_tokens(self) -> int:
        """The longest input that the model reads, up to 512 tokens."""
        config = self.model.config
        # RoBERTa numbers its positions from just after the id of its padding token.
        unused = config.pad_token_id + 1 if "roberta" in config.model_type else 0
        positions = config.max_position_embeddings - unused
        return int(min(_MAX_TOKENS, positions, self.tokenizer.model_max_length))


def load_config(name: str) -> Any:
    """The configuration of a Hugging Face name or a folder. It downloads no weights."""
    if Path(name).is_file():
        raise BadInput(f"{name} is a file; give the folder that holds config.json")
    if Path(name).is_dir() and not Path(name, "config.json").exists():
        raise BadInput(f"{name} is not a transformers model: it has no config.json")
    with loading(name):
        settings, _ = transformers.PreTrainedConfig.get_config_dict(name)
        if (kind := settings.get("model_type")) not in ARCHITECTURES:
            supported = ", ".join(dict.fromkeys(ARCHITECTURES.values()))
            raise BadInput(f"{name} is of the type {kind!r}; only {supported} can be imported")
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if "AutoModelForSequenceClassification" in settings.get("auto_map", {}):
        raise BadInput(f"{name} needs code of its own, which is never run")
    if not all(one.endswith("ForSequenceClassification") for one in config.architectures or ()):
        raise BadInput(f"{name} is a {config.architectures[0]}, not a sequence classifier")
    if config.problem_type == "regression":
        raise BadInput(f"{name} was trained for regression, so its output is not a probability")
    return config


def load_source(name: str) -> Source:
    """The model of a name that `load_config` accepts. Weights are read from safetensors only."""
    with loading(name):
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, found = transformers.AutoModelForSequenceClassification.from_pretrained(
            name,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            # The fused kernels choose their path by the data, which a graph cannot record.
            attn_implementation="eager",
            output_loading_info=True,
        )
    # transformers fills in what is missing: random weights, or a vocabulary without words.
    if missing := found["missing_keys"]:
        raise BadInput(f"{name} is not a trained classifier: it lacks the weights {min(missing)}")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise BadInput(f"{name} has no tokenizer; save one beside the model")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer("").input_ids) != 2:
        raise BadInput(
            f"the tokenizer of {name} cannot be imported: it must be one of the tokenizers "
            "library, and put one token before a text and one after it"
        )
    if max(tokenizer.get_vocab().values()) >= model.config.vocab_size:
        raise BadInput(f"the tokenizer of {name} has tokens that its model does not know")
    return Source(model.eval(), tokenizer)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quiets transformers, and turns its errors into one line about the model `name`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except BadInput:
        raise
    except Exception as error:  # The errors of transformers and its readers share no base class.
        reason = str(error).strip().partition("\n")[0]
        raise BadInput(f"cannot load the model {name}: {reason}") from error
