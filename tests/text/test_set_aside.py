import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.text import prepare
from comity.text.set_aside import set_aside
from tests.text.test_prose import comments

WORDS = "People like that belong in a cage"
HIDING_PLACES = [
    "> {}",
    "> > *{}*",
    "- > {}",
    "```\n{}\n```",
    "~~~python\nx = 1  # {}\n~~~",
    '```\nprint("{}")\n```',
    "    f(x); // {}",
    "See `{}!` there.",
    "-----Original Message-----\n{}",
    "From: a@b.example\nDate: 3 May 2026\nSubject: fix\n\n{}",
    "bq. {}",
    "{{quote}}{}{{quote}}",
    "{{noformat}}\n{}\n{{noformat}}",
    "So {{{{{}}}}} it is.",
    "[code]{}[/code]",
    "[quote=ann]\n{}\n[/quote]",
    "[details={}]more[/details]",
    "<blockquote>{}</blockquote>",
    "<pre><code>{}</code></pre>",
    "Try <samp>{}</samp> now.",
    "<!-- {} -->",
    "![{}](https://example.org/a.png)",
    '<img width="20" alt="{}" src="https://example.org/a.png">',
    'See [this](https://example.org/a "{}").',
    "2026-03-01 10:22:13 ERROR {}",
    "$ echo {}",
    "@@ -1 +1 @@\n-x = 1\n+{}",
    "Reply to this email directly. {}",
]


def aside(text, version=3):
    return set_aside(text, prepare(text, version))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("place", HIDING_PLACES)
def test_words_that_are_not_prose_are_set_aside(place, line_end):
    text = f"Here is 🙂 a fix.\n\n{place.format(WORDS)}".replace("\n", line_end)
    assert "cage" not in prepare(text).text
    found = aside(text)
    assert sum(WORDS in sentence for sentence in found.sentence_texts()) == 1
    assert any(WORDS in text[start:end] for start, end in found.sentences)
    assert "fix." not in found.text


@pytest.mark.parametrize("version", [1, 2])
def test_what_an_earlier_preparation_hides_is_set_aside_too(version):
    assert aside(f"Done.\n-- \n{WORDS}", version).sentence_texts() == [WORDS]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("> Cretin!", ["Cretin!"]),
        ("> what a cl**ow**n, you m0r0n, you id&#105;ot", ["what a clown, you moron, you idiot"]),
        ("> 你是白痴", ["你是白痴"]),
        ('```\nraise Error(code=4, text="you moron")\n```', ['you moron")']),
        ("https://example.org/you-are-a-moron", ["example.org/you-are-a-moron"]),
        (
            "> This is the first line of a long quoted sentence, which the client\n> wrapped here.",
            ["This is the first line of a long quoted sentence, which the client wrapped here."],
        ),
    ],
)
def test_short_disguised_or_wrapped_words_are_found(text, sentences):
    assert aside(text).sentence_texts() == sentences


@pytest.mark.parametrize(
    "text",
    [
        "Nothing is hidden in this one.",
        "```c\nif (dumb_terminal) {\n    kill(child, SIGKILL);\n    die();\n}\n```",
        'Traceback (most recent call last):\n  File "a.py", line 2\n    die()\nKeyError: crap',
        "See https://example.org/what-the-hell, @dumb-bot and `rm -rf /tmp/garbage`.",
        "Applied.\n\nThanks,\nDick",
    ],
)
def test_code_links_and_names_yield_nothing(text):
    assert not {"dumb", "kill", "die", "hell", "garbage", "Dick", "crap", "hidden"} & set(
        aside(text).text.replace("-", " ").replace("(", " ").split()
    )


def test_a_hex_dump_is_not_words():
    assert not aside(
        "```\n0x0c1c800557d0: fa fa fa fa fd fd fd fd 00 00 00 00 00 04\n```"
    ).sentences


def test_a_log_yields_each_message_once():
    line = "2026-03-01 10:22:{0:02} WARN worker {0} could not reach the database in time"
    assert len(aside("\n".join(line.format(n) for n in range(60))).sentences) == 1


@given(comments, st.sampled_from([1, 2, 3]))
def test_its_sentences_are_ordered_spans_of_the_comment(text, version):
    ends = [end for span in aside(text, version).sentences for end in span]
    assert ends == sorted(ends) and all(0 <= end <= len(text) for end in ends)
