import textwrap

import pytest

from comity.text import prepare

MAIL = [
    "The driver keeps a reference to the `net_device` after it has been removed, so the next call"
    " into Linux from https://example.org/firmware/loader reads memory that was already freed.",
    "I think that we should drop the reference in the error path as well, e.g. when the probe"
    " fails halfway and nothing else is going to clean up after it.",
]


def read(text):
    return prepare(text).sentence_texts()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [60, 66, 72, 76, 80, 100])
def test_wrapped_text_reads_as_it_does_unwrapped(width, line_end):
    text = " ".join(MAIL)
    assert len(read(text)) == 2
    assert read(line_end.join(textwrap.wrap(text, width))) == read(text)


@pytest.mark.parametrize("at", range(4))
@pytest.mark.parametrize(
    "lines",
    [
        ["pulled the branch", "the tests pass here", "will look at the docs next"],
        ["Pulled the branch", "The tests pass here.", "Will look at the docs next"],
        [
            "pulled the branch this morning, and rebuilt it all on the old laptop",
            "the tests pass here apart from the one that needs a network connection",
            "will look at the docs next",
        ],
    ],
)
def test_a_line_without_a_full_stop_is_a_sentence(lines, at):
    lines = [*lines[:at], "go and boil your head", *lines[at:]]
    assert read("\n".join(lines)) == lines


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("it builds. you never ran it. bye", ["it builds.", "you never ran it.", "bye"]),
        ("It builds.You never ran os.Exit here.", ["It builds.", "You never ran os.Exit here."]),
        ("Use a map, e.g. Redis, etc. and so on.", ["Use a map, e.g. Redis, etc. and so on."]),
        (
            "Well... maybe not. Great job. 🙄 Next.",
            ["Well... maybe not.", "Great job. 🙄", "Next."],
        ),
        ('He wrote "Go away. Now." to me. Why?', ['He wrote "Go away. Now." to me.', "Why?"]),
        ("It's odd. You fool. The users' files.", ["It's odd.", "You fool.", "The users' files."]),
        ("please move it to the\nother file", ["please move it to the other file"]),
        ("go\nkill\nyourself", ["go kill yourself"]),
        ("one<br>two lines<p>three</p>", ["one", "two lines", "three"]),
        ("# a heading for the\nsecond part", ["a heading for the", "second part"]),
        ("- [ ] add it to the\n- [x] docs", ["add it to the", "docs"]),
    ],
)
def test_where_sentences_end(text, sentences):
    assert read(text) == sentences


def test_quotation_marks_around_a_comment_do_not_make_it_one_sentence():
    assert "You fool." in read(f'"{MAIL[1]} You fool. {MAIL[1]}"')
