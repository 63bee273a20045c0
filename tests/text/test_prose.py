import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.text import prepare
from comity.text.masking import blank

FRAGMENTS = [
    *"`*_>#[]()!<-|\n\r\t .é漢🙂\u200b\x00\ud800",
    *("```\n", "\r\n", "    ", "<pre>", "</pre>", "<!--", "-->", "https://a.example/b", "@you"),
    *("On Mon, 1 May 2023 A wrote:\n", "-- \n", "Word ", "It is. ", "s h i t ", "f**k", "![a](b)"),
]
comments = st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))


def read(text):
    return " ".join(prepare(text).sentence_texts())


@given(comments)
def test_sentences_are_ordered_trimmed_spans_of_the_original(text):
    prose = prepare(text)
    assert len(prose.text) == len(text)
    previous_end = 0
    for start, end in prose.sentences:
        assert previous_end <= start < end <= len(text)
        assert prose.text[start:end] == prose.text[start:end].strip()
        previous_end = end


@given(comments)
def test_letters_stay_where_they_were_unless_respelled(text):
    prose = prepare(text)
    expected, found = blank(text, prose.respelled), blank(prose.text, prose.respelled)
    for before, after in zip(expected, found, strict=True):
        if before.isascii() and after.isalpha():
            assert after == before


@pytest.mark.parametrize(
    "noise",
    [
        "```sh\nkill the stupid daemon\n```",
        "~~~\nunclosed ``` rubbish\n~~~",
        "    return dumb_value(x);",
        "> What a useless patch.\n> > Worse than useless.",
        "- > quoted inside a list",
        "<details>\n\n```\nrubbish\n```\n\n</details>",
        "<!-- describe your garbage here -->",
        "<pre>moronic output</pre>",
        "\x1b[1;31mERROR\x1b[0m [main] stupid failure",
        "![an ugly picture](shot.png)",
        "https://example.org/what-the-hell",
        "@dumb-bot",
        "2024-03-01 10:22:13 ERROR killed the stupid child",
        'Traceback (most recent call last):\n  File "a.py", line 2\n    die()\nKeyError: crap',
        "diff --git a/x b/x\n@@ -1 +1 @@\n-this is crap\n+this is fine",
        "On Tue, 2 May 2023 at 10:00, Someone <one@example.org> wrote:",
        "Signed-off-by: Some One <one@example.org>",
        "`rm -rf garbage`",
        "deadb33f00c5",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_authors_prose_is_read(noise, line_end):
    text = f"Here is a fix.\n\n{noise}\n\nPlease try it.".replace("\n", line_end)
    assert read(text).replace(" - ", " ") == "Here is a fix. Please try it."


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("> old line\nMy reply is here.", "My reply is here."),
        ("See [this awful page](https://example.org/x).", "See this awful page ."),
        ("Done.\n-- \nAnyone who disagrees is a fool", "Done."),
        ("No.\n\n-----Original Message-----\nYou fool.", "No."),
        (
            "    This was indented by my mail client, sadly.",
            "This was indented by my mail client, sadly.",
        ),
        ("An unclosed <code> tag hides nothing.", "An unclosed tag hides nothing."),
    ],
)
def test_prose_beside_markup_is_kept(text, prose):
    assert read(text) == prose


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("what a l0ser", "what a loser"),
        ("this is sh1t!", "this is shit!"),
        ("you a$$hole", "you asshole"),
        ("b*llsh*t", "bullshit"),
        ("you i d i o t", "you idiot"),
        ("so stuuuupid", "so stupid"),
        ("you m\u043er\u043en", "you moron"),
        ("you id\u200biot", "you idiot"),
        ("what_an_utter&total&clown", "what an utter total clown"),
    ],
)
def test_disguised_words_are_restored(disguised, plain):
    assert read(disguised) == plain


@pytest.mark.parametrize(
    "text",
    ["The assembler passes in Essex", "Use a55 or 0xa55", "Multiply f*g first", "Привет всем"],
)
def test_harmless_lookalikes_are_left_alone(text):
    assert read(text) == text


def test_offsets_count_code_points_after_emoji_and_code():
    text = "🙂 `é` First one.\r\n\r\nSecond one."
    assert [text[start:end] for start, end in prepare(text).sentences] == [
        "First one.",
        "Second one.",
    ]


@pytest.mark.parametrize("text", ["", " \n", "👍", "+1", "```\ncode\n```", "![a](b.png)"])
def test_some_comments_have_no_prose(text):
    assert prepare(text).sentences == ()
