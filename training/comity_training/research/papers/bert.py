"""BERT with a classification head, and the search for its settings with Optuna."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import optuna
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from comity.errors import BadInput
from comity_training.encoder.fit import best_device, save_atomically
from comity_training.importing.source import loading
from comity_training.metrics import nmcc
from comity_training.research.papers import descent
from comity_training.research.papers.corpus import Sample, label_names
from comity_training.research.papers.descent import Encoded
from comity_training.research.papers.eda import eda_settings
from comity_training.research.papers.recipe import Bert, BertSearch
from comity_training.research.papers.task import Choice, Settings, Task, labels_of

# About 15% of all rows, as in the paper's 70:15:15.
_VALIDATION_ONE_IN = 6


def check_model(bert: Bert) -> None:
    """Refuse a model that cannot be found, or whose layers cannot be frozen as asked."""
    config = _pretrained(transformers.AutoConfig, bert.base_model)
    if bert.frozen_layers and config.model_type not in ("bert", "roberta"):
        raise BadInput(f"frozen_layers needs a BERT or RoBERTa, and {bert.base_model} is neither")
    if bert.frozen_layers and bert.frozen_layers > config.num_hidden_layers:
        raise BadInput(f"frozen_layers: {bert.base_model} has only {config.num_hidden_layers}")


def choose(task: Task) -> Choice:
    """One study for each EDA setting; the trial with the best validation nMCC wins."""
    experiment = task.condition.experiment
    search, edas = experiment.bert.search, eda_settings(experiment.eda)
    if search is None and len(edas) == 1:
        return Choice({"eda": edas[0], "parameters": {}})

    inner, validation = task.inner(_VALIDATION_ONE_IN)[0]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    choices = []
    for eda in edas:
        sampler = optuna.samplers.TPESampler(seed=task.seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        # A resumed study is replayed from the journal, so it suggests what it would have.
        for _ in tqdm(range(search.trials if search else 1), "trials", leave=False, disable=None):
            trial = study.ask()
            settings = {"eda": eda, "parameters": _suggest(trial, search) if search else {}}
            result = task.journal.remember(
                ["trial", task.number, settings], partial(_validate, inner, settings, validation)
            )
            study.tell(trial, result)
            choices.append(Choice(settings, result))
    return max(choices, key=lambda choice: choice.nmcc)


def margins(task: Task, settings: Settings, test: Sequence[Sample]) -> NDArray[Any]:
    """Fine-tune a fresh model, unless the condition is there to show what reusing one does."""
    model = _fresh(task)
    carried = task.condition.repeats_the_bert_leak
    if carried and task.number % task.condition.experiment.folds:
        weights = task.journal.path(task.number - 1, ".pt")
        model.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
    logits = _fine_tune(model, task, settings, test)
    if carried:
        save_atomically(model.state_dict(), task.journal.path(task.number, ".pt"))
    if task.keep_in is not None:
        _save(model, task, task.keep_in)
    return logits


class _Reader:
    """Tokenizes, and runs the frozen layers. Their output never changes, so it is kept."""

    def __init__(self, base_model: str, max_tokens: int, frozen_layers: int) -> None:
        tokenizer = _pretrained(transformers.AutoTokenizer, base_model)
        self._tokenize = partial(
            tokenizer, truncation=True, max_length=max_tokens, return_token_type_ids=True
        )
        self._known: dict[tuple[str, str], Encoded] = {}
        self._frozen: Any = None
        if frozen_layers:
            self._frozen = _pretrained(transformers.AutoModel, base_model)
            del self._frozen.encoder.layer[frozen_layers:]
            self._frozen.to(best_device()).eval()

    @torch.no_grad()
    def __call__(self, samples: Sequence[Sample]) -> list[Encoded]:
        keys = [(sample.previous, sample.text) for sample in samples]
        if self._frozen is None:
            return [self._tokens(*key) for key in keys]
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        inputs = [self._tokens(*key) for key in new]
        for indexes in descent.batches_by_length(inputs, range(len(new)), 16):
            batch = descent.collate([inputs[index] for index in indexes])
            hidden = self._frozen(
                batch["tokens"], attention_mask=batch["mask"], token_type_ids=batch["segments"]
            ).last_hidden_state
            for index, states, mask in zip(indexes, hidden, batch["mask"], strict=True):
                self._known[new[index]] = {"tokens": states[mask].cpu()}
        return [self._known[key] for key in keys]

    def _tokens(self, previous: str, text: str) -> Encoded:
        found = self._tokenize(previous, text) if previous else self._tokenize(text)
        return {
            "tokens": torch.tensor(found["input_ids"]),
            "segments": torch.tensor(found["token_type_ids"]),
        }


class _AlreadyEmbedded(nn.Module):
    def forward(self, inputs_embeds: Tensor, **_: Any) -> Tensor:
        return inputs_embeds


class _Classifier(nn.Module):
    """The layers that are trained, and the head."""

    def __init__(self, base_model: str, frozen_layers: int) -> None:
        super().__init__()
        self.model = _pretrained(
            transformers.AutoModelForSequenceClassification, base_model, num_labels=2
        )
        if frozen_layers:
            del self.model.base_model.encoder.layer[:frozen_layers]
            self.model.base_model.embeddings = _AlreadyEmbedded()

    def forward(self, tokens: Tensor, mask: Tensor, segments: Tensor | None = None) -> Tensor:
        if segments is None:
            logits = self.model(inputs_embeds=tokens, attention_mask=mask).logits
        else:
            logits = self.model(tokens, attention_mask=mask, token_type_ids=segments).logits
        return logits[:, 1] - logits[:, 0]


_reader = lru_cache(maxsize=1)(_Reader)


def _pretrained(kind: Any, base_model: str, **options: Any) -> Any:
    with loading(base_model):
        return kind.from_pretrained(base_model, **options)


def _fresh(task: Task) -> _Classifier:
    bert = task.condition.experiment.bert
    torch.manual_seed(task.seed)
    return _Classifier(bert.base_model, bert.frozen_layers)


def _fine_tune(
    model: _Classifier, task: Task, settings: Settings, held_out: Sequence[Sample]
) -> NDArray[Any]:
    bert = task.condition.experiment.bert.model_copy(update=settings["parameters"])
    read = _reader(bert.base_model, bert.max_tokens, bert.frozen_layers)
    descent.fit(model, read, task, settings, bert)
    return descent.predict(model, read(held_out))


def _save(tuned: _Classifier, task: Task, folder: Path) -> None:
    """Write a transformers folder. This puts the frozen layers back, so `tuned` is used up."""
    bert, model = task.condition.experiment.bert, tuned.model.cpu()
    if bert.frozen_layers:
        frozen, base = _pretrained(transformers.AutoModel, bert.base_model), model.base_model
        base.embeddings = frozen.embeddings
        base.encoder.layer = frozen.encoder.layer[: bert.frozen_layers] + base.encoder.layer
    names = label_names(task.condition.set)
    model.config.id2label = dict(enumerate(names))
    model.config.label2id = {name: number for number, name in enumerate(names)}
    model.config.problem_type = "single_label_classification"
    model.save_pretrained(folder)
    tokenizer = _pretrained(
        transformers.AutoTokenizer, bert.base_model, model_max_length=bert.max_tokens
    )
    tokenizer.save_pretrained(folder)


def _validate(task: Task, settings: Settings, validation: Sequence[Sample]) -> float:
    return nmcc(labels_of(validation), _fine_tune(_fresh(task), task, settings, validation) > 0)


def _suggest(trial: optuna.Trial, search: BertSearch) -> dict[str, Any]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", *search.learning_rate, log=True),
        "weight_decay": trial.suggest_float("weight_decay", *search.weight_decay, log=True),
        "warmup_steps": trial.suggest_int("warmup_steps", *search.warmup_steps),
        "epochs": trial.suggest_int("epochs", *search.epochs),
        "batch_size": trial.suggest_categorical("batch_size", search.batch_size),
    }
