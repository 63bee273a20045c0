"""Threads from a mailing list's archive."""

import re
from collections.abc import Sequence
from email.utils import parseaddr

from comity.offline.files import Mail
from comity.offline.threads.sources.discussion import ThreadCollector, composed, message_of

_REPLY_PREFIX = re.compile(r"(?:(?:\[[^\]]{0,40}\] ?){0,3}(?:re|aw|sv|antw) ?: ?)+", re.I)
_LIST_TAGS = re.compile(r"\A(?:\[(?!patch|rfc)[^\]]{0,40}\] ?)+")
_RELAYED = re.compile(r"(?P<via>.+?) (?-i:[(\[]?via) |.* on behalf of (?P<behalf>.+)", re.I)
"""As in "Ann via Dev", "Ann (via dev Mailing List)" and "dev on behalf of Ann"."""
_SHARED_SENDERS = ("notifications@", "noreply@", "no-reply@")


def read_mail_threads(placed: Sequence[tuple[str, Mail]], collector: ThreadCollector) -> None:
    """Mails join by the ids that they refer to. A reply without any joins by its subject.

    Each mail comes with its place, for errors.
    """
    mails = [mail for _, mail in placed]
    ids = [(_ids(mail.message_id) or [str(index)])[0] for index, mail in enumerate(mails)]
    parents: dict[str, str] = {}

    def root(mail_id: str) -> str:
        while (parent := parents.setdefault(mail_id, mail_id)) != mail_id:
            parents[mail_id] = mail_id = parents[parent]
        return mail_id

    by_subject = {_subject(m): i for m, i in zip(mails, ids, strict=True) if not _is_reply(m)}
    for mail, mail_id in zip(mails, ids, strict=True):
        referred = _ids(f"{mail.references} {mail.in_reply_to}")
        if not _is_reply(mail):
            by_subject[_subject(mail)] = mail_id
        elif not referred and _subject(mail):
            referred = [by_subject.setdefault(_subject(mail), mail_id)]
        for other in referred:
            parents[root(mail_id)] = root(other)

    openings: dict[str, str] = {}
    for mail, mail_id in zip(mails, ids, strict=True):
        if not _is_reply(mail):
            openings.setdefault(root(mail_id), mail_id)

    for (place, mail), mail_id in zip(placed, ids, strict=True):
        thread = openings.get(root(mail_id), root(mail_id))
        builder = collector.get(("mail", thread), thread if "@" in thread else "")
        builder.expects_opening = True
        fields = {"author": _sender(mail.author), "text": mail.body, "created_at": mail.date}
        message = message_of(fields, place)
        if mail_id == thread and not _is_reply(mail):
            builder.open(message, mail.subject)
        else:
            builder.title = builder.title or mail.subject
            builder.add(message, identity=mail_id)


def _ids(header: str) -> list[str]:
    # Old clients put a name and a date beside the id.
    return re.findall(r"<([^<>\s]+)>", header) or [word for word in header.split() if "@" in word]


def _is_reply(mail: Mail) -> bool:
    return bool(mail.in_reply_to or mail.references or _REPLY_PREFIX.match(mail.subject))


def _subject(mail: Mail) -> str:
    subject = " ".join(composed(mail.subject).casefold().split())
    if prefix := _REPLY_PREFIX.match(subject):
        subject = subject[prefix.end() :]
    return _LIST_TAGS.sub("", subject)


def _sender(header: str) -> str:
    """The address, unless a list or a forge sends everyone's mail from its own."""
    # Pipermail writes "name at example.org".
    name, address = parseaddr(re.sub(r"^(\S+) at (\S+\.\S+)", r"\1@\2", header))
    if relayed := _RELAYED.match(name):
        return (relayed["via"] or relayed["behalf"]).strip("'\" ")
    if name and address.startswith(_SHARED_SENDERS):
        return name
    return address if "@" in address else header
