"""Threads from a mailing list's archive."""

import re
from collections.abc import Iterator, Sequence
from email.utils import getaddresses, parseaddr

from comity.offline.files import Mail, Source
from comity.offline.files.mail import REPLY_PREFIX, topic_of
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.threads.sources.discussion import composed

# As in "Ann via Dev", "Ann (via dev Mailing List)" and "dev on behalf of Ann".
_RELAYED = re.compile(r"(?P<via>.+?) (?-i:[(\[]?via) |.* on behalf of (?P<behalf>.+)", re.I)
_SHARED_SENDERS = ("notifications@", "noreply@", "no-reply@")


def mail_threads(placed: Sequence[tuple[Source, int, Mail]]) -> Iterator[ThreadPart]:
    """Mails join by the ids that they refer to. A reply without any joins by its subject.

    Each mail comes with its file and its number there.
    """
    mails = [mail for *_, mail in placed]
    ids = [(_ids(mail.message_id) or [str(index)])[0] for index, mail in enumerate(mails)]
    topics = [topic_of(composed(mail.subject)) for mail in mails]
    firsts = [index for index, mail in enumerate(mails) if not _is_reply(mail)]
    parents: dict[str, str] = {}

    def root(mail_id: str) -> str:
        while (parent := parents.setdefault(mail_id, mail_id)) != mail_id:
            parents[mail_id] = mail_id = parents[parent]
        return mail_id

    by_topic = {topics[index]: ids[index] for index in firsts}
    for mail, mail_id, topic in zip(mails, ids, topics, strict=True):
        referred = _ids(f"{mail.references} {mail.in_reply_to}")
        if not _is_reply(mail):
            by_topic[topic] = mail_id
        elif not referred and topic:
            referred = [by_topic.setdefault(topic, mail_id)]
        for other in referred:
            parents[root(mail_id)] = root(other)

    openings = {root(ids[index]): ids[index] for index in reversed(firsts)}
    first_to_use = {(root(ids[index]), topics[index]): ids[index] for index in firsts}
    senders = _senders(mails)
    for (source, number, mail), mail_id, topic in zip(placed, ids, topics, strict=True):
        thread = openings.get(root(mail_id), root(mail_id))
        opens = mail_id == thread and not _is_reply(mail)
        is_titled = opens or root(mail_id) not in openings
        # Whoever changes the subject wrote the new one.
        renames = first_to_use.setdefault((root(mail_id), topic), mail_id) == mail_id and not opens
        text = f"{mail.subject}\n\n{mail.body}" if renames and topic else mail.body
        post = Post(text, {}, mail_id, senders[mail], created_at=mail.date, opens=opens)
        post.place, name = f"mail {number}", thread if "@" in thread else ""
        title = mail.subject if is_titled else ""
        yield ThreadPart(("mail", thread), name, [post], title, source=source)


def _ids(header: str) -> list[str]:
    # Old clients put a name and a date beside the id.
    return re.findall(r"<([^<>\s]+)>", header) or [word for word in header.split() if "@" in word]


def _is_reply(mail: Mail) -> bool:
    return bool(mail.in_reply_to or mail.references or REPLY_PREFIX.match(mail.subject))


def _senders(mails: Sequence[Mail]) -> dict[Mail, str]:
    """Each writer's own address, or their name if they only ever write through a list or forge."""
    direct, relayed, by_name = {}, {}, {}
    for mail in mails:
        # Pipermail writes "name at example.org".
        name, address = parseaddr(re.sub(r"^(\S+) at (\S+\.\S+)", r"\1@\2", mail.author[:500]))
        if found := _RELAYED.match(name):
            relayed[mail] = (found["via"] or found["behalf"]).strip("'\" ")
        elif name and address.startswith(_SHARED_SENDERS):
            relayed[mail] = name
        else:
            direct[mail] = by_name[name] = address.lower() if "@" in address else mail.author
    addresses = set(direct.values())
    for mail, name in relayed.items():
        # Many lists put their own address in `Reply-To`.
        own = (a for _, a in getaddresses([mail.reply_to.lower()]) if a not in mail.author.lower())
        direct[mail] = next(filter(addresses.__contains__, own), by_name.get(name, name))
    return direct
