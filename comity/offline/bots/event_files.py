"""Reading accounts' events from files."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from comity.api.accounts import Account, AccountResult, BotOptions
from comity.bots.classifier import BotClassifier
from comity.bots.events import read_events
from comity.bots.known import is_known_bot
from comity.bots.verdicts import verdict
from comity.errors import BadInput
from comity.offline.files import open_source, printable, read_json_values
from comity.offline.files.records import object_at, string_at

Paths = Iterable[str | Path]
_DAY_SECONDS = 86_400
_log = logging.getLogger(__name__)


def classify_files(
    classifier: BotClassifier, paths: Paths, logins: Sequence[str], options: BotOptions
) -> list[AccountResult]:
    """The results of all the accounts in JSON files, or else one for each of `logins`.

    A file holds GitHub's events, which go to their actors, or accounts as `/v1/bots` takes them.
    Events without an actor belong to the one login given, or else to the file's name.
    An account whose history is too narrow is Unknown.
    """
    found = _read(paths, logins)
    narrow = _too_narrow(found)
    results = classifier.classify_offline(_picked(found, logins), options)["results"]
    for result in results:
        if (login := result["login"]).lower() in narrow:
            is_bot = is_known_bot(login, on_github=True)
            result.update(verdict(login, "Bot", 1.0) if is_bot else verdict(login, "Unknown"))
    return results


def _read(paths: Paths, logins: Sequence[str]) -> dict[str, Account]:
    found: dict[str, Account] = {}
    for path in paths:
        with open_source(path) as source:
            name, values = source.name, list(read_json_values(source))
            if source.is_blank:
                raise BadInput(f"{name} is empty; for an account without events, write []")
        owner = logins[0] if len(logins) == 1 else Path(name).name.partition(".")[0] or name
        if not values and not logins:
            # This is what GitHub gives for an idle account, and it must not stop the others.
            _log.warning("note: %s holds no events", printable(name))
            values = [{"events": []}]
        try:
            for account in _accounts(values, owner):
                key = account.login.lower()
                found[key] = _merged(found[key], account) if key in found else account
        except BadInput as error:
            raise BadInput(f"{name}: {error.message}") from None
    return found


def _picked(found: dict[str, Account], logins: Sequence[str]) -> list[Account]:
    if absent := [login for login in logins if login.lower() not in found]:
        present = [account.login for account in found.values()]
        others = f", only of {_some(present)}" if present else ""
        _log.warning("note: the files hold no events of %s%s", _some(absent), others)
    nobody = Account(login="-", events=[])
    picked = [found.get(name.lower(), nobody).model_copy(update={"login": name}) for name in logins]
    return picked or list(found.values())


def to_account(fields: dict[str, Any]) -> Account:
    """An account from its JSON form. Other keys are ignored; `BadInput` names a bad field."""
    try:
        return Account.model_validate({key: fields.get(key) for key in Account.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "account"
        raise BadInput(f"{place}: {problem['msg'].removeprefix('Value error, ')}") from None


def _too_narrow(accounts: dict[str, Account]) -> set[str]:
    """The accounts of which the files hold only a slice, about which a warning is logged.

    The models tell people by their variety, so in a slice of their activity they look like bots.
    One account may really work in one place, so it is the files as a whole that show a slice.
    """
    histories = {key: read for key, a in accounts.items() if (read := read_events(a.events or ()))}
    times = [event.time for history in histories.values() for event in history]
    days = (max(times, default=0) - min(times, default=0)) / _DAY_SECONDS
    places = {key: {e.repository.partition("/")[0] for e in h} for key, h in histories.items()}
    visitors = Counter(owner for owners in places.values() for owner in owners)
    narrow, extent = set(histories), "less than a day" if days < 1 else "less than a week"
    # An account that is alone in its files may have filled a page of events within a day.
    if not (days < 7 if len(histories) > 1 else days < 1 and len(times) < 100):
        # People's own histories bring in repositories that nobody else touches. A project's do not.
        is_slice = len(histories) >= 2 * len(visitors)
        narrow = {key for key in places if is_slice and all(visitors[o] > 1 for o in places[key])}
        extent = f"only the repositories of {_some(list(visitors))}"
    if narrow:
        _log.warning(
            "warning: the events cover %s, which is too narrow a history to judge %d accounts by; "
            "give each account's own events, or leave out --events",
            *(extent, len(narrow)),
        )
    return narrow


def _accounts(values: list[Any], owner: str) -> Iterator[Account]:
    if values and all(_has(value, "accounts") for value in values):
        if not all(isinstance(value["accounts"], list) for value in values):
            raise BadInput("accounts: must be a list")
        values = [account for value in values for account in value["accounts"]]
    if not any(_has(value, "events") or _has(value, "features") for value in values):
        yield from _by_actor(values, owner)
        return
    for number, value in enumerate(values, start=1):
        try:
            if not isinstance(value, dict):
                raise BadInput("must be an object")
            account = to_account({"login": owner} | value)
            read_events(account.events or ())
        except BadInput as error:
            raise BadInput(f"account {number}: {error.message}") from None
        yield account


def _by_actor(events: list[Any], owner: str) -> Iterator[Account]:
    # Checked before they are shared out, so that an error gives the place in the file.
    read_events(events)
    actors: dict[str, list[Any]] = {}
    for event in events:
        actors.setdefault(string_at(object_at(event, "actor"), "login") or owner, []).append(event)
    for login, its_events in actors.items():
        yield to_account({"login": login, "events": its_events})


def _merged(first: Account, second: Account) -> Account:
    if first.events is None or second.events is None:
        raise BadInput(f"{printable(first.login)} is given twice, and not both times with events")
    return first.model_copy(update={"events": first.events + second.events})


def _some(logins: Sequence[str]) -> str:
    more = f" and {len(logins) - 5} more" if len(logins) > 5 else ""
    return printable(", ".join(logins[:5])) + more


def _has(value: Any, key: str) -> bool:
    return isinstance(value, dict) and key in value
