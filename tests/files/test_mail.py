from email.message import EmailMessage

import pytest

from comity.errors import BadInput
from comity.offline.files import Mail, read_mail
from tests.files.reading import save, texts_of

ENVELOPE = "From ann@example.org Fri Mar  1 10:00:00 2024\n"
MBOX = f"""{ENVELOPE}From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>
Date: Fri, 1 Mar 2024 10:00:00 +0100
Subject: [PATCH] a long
 subject
Message-ID: <1@example.org>

Café first.

From my point of view
Note: this is the same message.
>From here too.

{ENVELOPE}Date: some day
In-Reply-To: <1@example.org>
Content-Type: text/plain; charset=iso-8859-2
Content-Transfer-Encoding: quoted-printable

Dzi=EAki, a soft=
 break
"""
BODIES = [
    "Café first.\n\nFrom my point of view\nNote: this is the same message.\nFrom here too.",
    "Dzięki, a soft break",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mailbox_is_split_and_decoded(tmp_path, encoding, line_end):
    assert texts_of(tmp_path, MBOX.replace("\n", line_end).encode(encoding), "list.txt") == BODIES


@pytest.mark.parametrize(
    "line",
    [
        "From the log of the 10:30 run:",
        "From what I saw on 2 March 2026 at 10:30",
        "From 10:30 to 11:00",
        "From memory",
    ],
)
def test_a_sentence_that_starts_with_from_does_not_start_a_mail(tmp_path, line):
    body = f"I read it.\n\n{line}\nError: timed out\n\nMore."
    assert texts_of(tmp_path, f"{ENVELOPE}Subject: a\n\n{body}\n", "a.mbox") == [body]


@pytest.mark.parametrize(
    "envelope",
    [
        "From - Fri Mar 01 10:00:00 2024",
        "From ann at example.org  Fri Mar  1 10:00:00 2024",
        "From 1790000000000000000@xxx Fri Mar 01 10:00:00 +0000 2024",
        'From "Ann B"@example.org Fri Mar  1 10:00 CET 2024',
        "From mboxrd@z Thu Jan  1 00:00:00 1970",
        "From  Fri Mar  1 10:00:00 2024",
        "From ann@example.org Fri, 1 Mar 2024 10:00:00 +0100 (CET)",
        "From ann@example.org",
        "From ",
    ],
)
def test_each_program_s_envelope_starts_a_mail(tmp_path, envelope):
    assert texts_of(tmp_path, f"{envelope}\nSubject: a\n\nhi\n\n" * 2, "a.mbox") == ["hi", "hi"]


def test_headers_are_decoded_and_bad_ones_are_empty(tmp_path):
    assert list(read_mail(save(tmp_path, MBOX, "a.mbox"))) == [
        Mail(
            message_id="<1@example.org>",
            in_reply_to="",
            references="",
            author="Zoë <zoe@example.org>",
            date="2024-03-01T10:00:00+01:00",
            subject="[PATCH] a long subject",
            body=BODIES[0],
        ),
        Mail("", "<1@example.org>", "", "", "", "", BODIES[1]),
    ]


def test_plain_text_is_preferred_and_attachments_are_left_out(tmp_path):
    message = EmailMessage()
    message.set_content("plain ✓", cte="base64")
    message.add_alternative("<p>html</p>", subtype="html")
    message.add_attachment("a log", filename="log.txt")
    assert texts_of(tmp_path, message.as_bytes(), "a.eml") == ["plain ✓"]


def test_html_mail_keeps_quotations_marked(tmp_path):
    content = (
        "Content-Type: text/html; charset=unknown-8bit\n\n<style>p {}</style><![if mso]>"
        "<blockquote>you <b>idiot</b></blockquote><p>Calm &amp;\n kind</p>"
    )
    assert texts_of(tmp_path, content, "a.eml") == ["> you idiot\n\nCalm & kind"]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<blockquote>" * 50 + "deep", "> > > > > deep"),
        ("<ol><li>one</li><li>two</li></ol>", "* one\n* two"),
        ("<table><tr><td>you</td><td>idiot</td></tr></table>", "you\n\nidiot"),
        ("<!-- unseen --><!-- a> you idiot", "<!-- a> you idiot"),
        ("a <b <c <i>you idiot</i> <d", "a <b <c you idiot <d"),
    ],
)
def test_html_that_would_be_costly_to_convert_keeps_its_words(tmp_path, html, text):
    assert texts_of(tmp_path, f"Content-Type: text/html\n\n{html}", "a.eml") == [text]


def test_what_is_not_mail_is_refused(tmp_path):
    with pytest.raises(BadInput, match="not a mailbox"):
        texts_of(tmp_path, "just some words\n", "a.mbox")
