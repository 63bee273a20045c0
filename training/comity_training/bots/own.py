"""A user's own labelled accounts: with their features, with their events, or as logins alone."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from comity.api.accounts import FEATURE_NAMES, Account, AccountResult, BotOptions
from comity.bots.classifier import BotClassifier
from comity.errors import BadInput, Unavailable
from comity.offline.bots.event_files import classify_files, to_account
from comity.offline.bots.lookups import command_settings, look_up_logins
from comity.offline.files import Record, Role, Table, open_table, printable
from comity.offline.files.logins import LOGIN
from comity_training.bots.accounts import PUBLISHED_COLUMNS, LabelledAccounts
from comity_training.checkpoints import Checkpoints

_LABEL = Role("label", ("label", "bot", "is_bot"), "--label-column", rare=("type", "class"))
_IS_BOT = dict.fromkeys(("bot", "1", "1.0", "true", "yes", "y"), True) | dict.fromkeys(
    ("human", "user", "0", "0.0", "false", "no", "n"), False
)
_MISSING = {"", "-", "na", "n/a", "nan", "null", "none"}
_EXPLAIN = BotOptions(explain=True)
_log = logging.getLogger(__name__)


def load_own_accounts(
    path: Path,
    checkpoints: Checkpoints,
    *,
    label_column: str | None = None,
    events: Sequence[str] = (),
) -> LabelledAccounts:
    """Rows without features or events take theirs from the `events` files, or else from GitHub.

    Accounts that the service would not pass to a model, such as those with too few events, are
    left out with a warning.
    """
    labelled = _read(path, label_column)
    accounts = [account for account, _ in labelled]
    bare = [each.login for each in accounts if each.events is None and each.features is None]
    classifier = BotClassifier()
    try:
        results = classifier.classify_offline(accounts, _EXPLAIN)["results"]
    except BadInput as error:
        raise BadInput(f"{path}: {error.message}") from None
    if bare and events:
        results += classify_files(classifier, events, bare, _EXPLAIN)
    elif bare:
        results += _fetch(classifier, bare, checkpoints)
    features = {
        result["login"]: result["features"]
        for result in results
        if "features" in result and result["score"] is not None
    }
    if unusable := [each.login for each in accounts if each.login not in features]:
        _log.warning(
            "%s: left out %d accounts that are no user's or have too little activity: %s",
            *(path, len(unusable), printable(", ".join(unusable[:10]))),
        )
    return LabelledAccounts.of(
        [(a.login, features[a.login], is_bot) for a, is_bot in labelled if a.login in features]
    )


def _read(path: Path, label_column: str | None) -> list[tuple[Account, bool]]:
    labelled: dict[str, tuple[Account, bool]] = {}
    unlabelled = 0
    with open_table(path, role=LOGIN) as table:
        column = table.find(_LABEL, label_column)
        if column is None:
            raise _LABEL.undecided(table.name, "no column is named as the label", table.columns)
        features = _FeatureColumns(table)
        for record in table:
            label = table.text(record, column).strip()
            if not label:
                unlabelled += 1
                continue
            login = table.text(record).strip().removeprefix("@")
            try:
                if (is_bot := _IS_BOT.get(label.lower())) is None:
                    raise BadInput(f"the label {label[:40]!r} is neither bot nor human (or 1, 0)")
                values = features.read(record)
                history = None if values else record.fields.get("events")
                history = history if isinstance(history, list) else None
                account = to_account({"login": login, "events": history, "features": values})
                if labelled.setdefault(login.lower(), (account, is_bot))[1] != is_bot:
                    raise BadInput(f"{login!r} is labelled both bot and human")
            except BadInput as error:
                raise table.source.error(record.place, error.message) from None
    if unlabelled:
        _log.warning("%s: left out %d rows without a label", path, unlabelled)
    return list(labelled.values())


class _FeatureColumns:
    """The 45 features in a table, under our names or the paper's."""

    def __init__(self, table: Table) -> None:
        self._table = table
        found = {
            name: table.find(Role(name, (name, f"features.{name}", PUBLISHED_COLUMNS[name])))
            for name in FEATURE_NAMES
        }
        self._columns = {name: column for name, column in found.items() if column}
        if self._columns and (absent := [name for name in found if not found[name]]):
            raise BadInput(f"{table.name} has some features but lacks {', '.join(absent)}")
        # "1,250" is a fraction only in a file that never writes one with a point.
        self._decimal_comma = not any(
            "." in cell
            for record in table
            if not record.problem
            for cell in self._cells(record).values()
        )

    def read(self, record: Record) -> dict[str, float | None] | None:
        """None for a row that gives no feature at all."""
        values: dict[str, float | None] = {}
        for name, cell in self._cells(record).items():
            number = cell.replace(",", ".") if self._decimal_comma else cell
            try:
                values[name] = None if cell.lower() in _MISSING else float(number)
            except ValueError:
                raise BadInput(f"{name} is {cell[:40]!r}; write a number like 1234.5") from None
        return values if any(value is not None for value in values.values()) else None

    def _cells(self, record: Record) -> Mapping[str, str]:
        return {name: self._table.text(record, at).strip() for name, at in self._columns.items()}


def _fetch(
    classifier: BotClassifier, logins: Sequence[str], checkpoints: Checkpoints
) -> Iterator[AccountResult]:
    """Each account is fetched once: the feed moves on, and a resumed run needs the same data."""
    settings = command_settings()
    new = [login for login in logins if checkpoints.get([settings.api_url, login]) is None]
    results = look_up_logins(classifier, new, _EXPLAIN, settings)
    for result in tqdm(results, desc="GitHub", total=len(new), disable=None if new else True):
        if "error" in result:
            raise Unavailable(
                f"{result['login']}: {result['error']['message']}. Run again to go on from here"
            )
        checkpoints.put([settings.api_url, result["login"]], result)
    return (checkpoints.get([settings.api_url, login]) for login in logins)
