"""Tiny classifiers of each architecture, with random weights and their own kind of tokenizer."""

import string

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

MAX_TOKENS = 64
WORDS = ["the", "patch", "is", "this", "you", "are", "an", "idiot", "thanks", "build", "merged"]
_SHAPE = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": MAX_TOKENS,
    # Large weights make the scores of two texts differ.
    "initializer_range": 0.4,
}
_RELATIVE = {
    "relative_attention": True,
    "position_biased_input": False,
    "pos_att_type": ["p2c", "c2p"],
    "pooler_hidden_size": 16,
}
_CHARACTERS = string.ascii_letters + ".,!?'"


def _word_pieces():
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS, *letters]
    return {"vocab": {token: number for number, token in enumerate(tokens)}}


def _bytes(*special):
    tokens = [*special, *sorted(ByteLevel.alphabet())]
    return {"vocab": {token: number for number, token in enumerate(tokens)}, "merges": []}


def _unigrams(*special):
    tokens = [*special, "▁", *_CHARACTERS, *(f"▁{word}" for word in WORDS)]
    return {"vocab": [(token, -1.0) for token in tokens]}


def _tokenizer_and_settings(kind):
    roberta = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
    deberta = ("[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]")
    positions = {"max_position_embeddings": MAX_TOKENS + 2}
    match kind:
        case "bert":
            return transformers.BertTokenizer(**_word_pieces()), {}
        case "distilbert":
            return transformers.DistilBertTokenizer(**_word_pieces()), {"hidden_dim": 32}
        case "roberta":
            return transformers.RobertaTokenizer(**_bytes(*roberta)), positions
        case "xlm-roberta":
            return transformers.XLMRobertaTokenizer(**_unigrams(*roberta)), positions
        case "deberta":
            return transformers.DebertaTokenizer(**_bytes(*deberta)), _RELATIVE
        case "deberta-v2":
            buckets = {"position_buckets": 16, "share_att_key": True, "norm_rel_ebd": "layer_norm"}
            return transformers.DebertaV2Tokenizer(**_unigrams(*deberta)), _RELATIVE | buckets
        case "modernbert":
            # The second layer sees only its neighbours.
            local = {"num_hidden_layers": 2, "local_attention": 8, "classifier_pooling": "mean"}
            ids = {f"{name}_token_id": 2 for name in ("bos", "cls", "eos", "sep")}
            return transformers.DistilBertTokenizer(**_word_pieces()), local | ids


def write_classifier(folder, kind="bert", labels=("fine", "rude"), **changes):
    tokenizer, settings = _tokenizer_and_settings(kind)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        id2label=dict(enumerate(labels)),
        **_SHAPE | settings | changes,
    )
    torch.manual_seed(0)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
