"""Reading accounts' events from files."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from comity.api.accounts import Account
from comity.bots.events import read_events
from comity.errors import BadInput
from comity.offline.files import open_source, printable, read_json_values

_DAY_SECONDS = 86_400
_log = logging.getLogger(__name__)


def read_accounts(paths: Iterable[str | Path], logins: Sequence[str] = ()) -> list[Account]:
    """The accounts in JSON files: all of them, or else one for each of `logins`.

    A file holds GitHub's events, which go to their actors, or accounts as `/v1/bots` takes them.
    Events without an actor belong to the one login given, or else to the file's name.
    """
    found: dict[str, Account] = {}
    for path in paths:
        with open_source(path) as source:
            name, values = source.name, list(read_json_values(source))
            if not values and not any(block.strip("\ufeff \t\r\n") for block in source.blocks()):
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
    if absent := [login for login in logins if login.lower() not in found]:
        present = [account.login for account in found.values()]
        others = f", only of {_some(present)}" if present else ""
        _log.warning("note: the files hold no events of %s%s", _some(absent), others)
    _warn_if_narrow(list(found.values()))
    if not logins:
        return list(found.values())
    nobody = Account(login="-", events=[])
    return [
        found.get(login.lower(), nobody).model_copy(update={"login": login}) for login in logins
    ]


def to_account(fields: dict[str, Any]) -> Account:
    """An account from its JSON form. Other keys are ignored; `BadInput` names a bad field."""
    try:
        return Account.model_validate({key: fields.get(key) for key in Account.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "account"
        raise BadInput(f"{place}: {problem['msg'].removeprefix('Value error, ')}") from None


def _warn_if_narrow(accounts: list[Account]) -> None:
    """The models tell people by their variety. In a slice of their activity they look like bots."""
    histories = [read_events(account.events) for account in accounts if account.events]
    events = [event for history in histories for event in history]
    if not events:
        return
    days = (max(e.time for e in events) - min(e.time for e in events)) / _DAY_SECONDS
    owners = {event.repository.partition("/")[0] for event in events}
    # One account may really work in one place, or fill a page of events within a day.
    several = len(histories) > 1
    if several and len(owners) == 1:
        extent = f"only the repositories of {printable(owners.pop())}"
    elif (several and days < 7) or (days < 1 and len(events) < 100):
        extent = "less than a day" if days < 1 else "less than a week"
    else:
        return
    _log.warning(
        "warning: the events cover %s. In so narrow a history people look like bots, so do not "
        "trust a verdict of Bot; give each account's own events, or leave out --events",
        extent,
    )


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
        login = event["actor"]["login"] if _has(event.get("actor"), "login") else None
        actors.setdefault(str(login or owner), []).append(event)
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
