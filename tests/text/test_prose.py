import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from comity.text import prepare

FRAGMENTS = [
    *"`*_>#[]()!<-|\n\r\t .é漢🙂\u200b\x00\ud800",
    *("```\n", "\r\n", "    ", "<pre>", "</pre>", "<!--", "-->", "https://a.example/b", "@you"),
    *("On Mon, 1 May 2023 A wrote:\n", "-- \n", "Word ", "It is. ", "s h i t ", "f**k", "![a](b)"),
    *("**", "~~", "&amp;", "&#111;", "<b>", ":+1:", "…", "。", "e\u0301", "[quote]", "[/quote]"),
    *("{code}", "> [!NOTE]\n", "### ", "- [x] ", "\\", "From: a@b.example\n", "Sent: 2026\n"),
]
comments = st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))


def read(text):
    return " ".join(prepare(text).sentence_texts())


@given(comments, st.sampled_from([1, 2, 3]))
def test_sentences_are_ordered_spans_of_the_original(text, version):
    prose = prepare(text, version)
    previous_end = 0
    for (start, end), bounds in zip(prose.sentences, prose.bounds, strict=True):
        assert previous_end <= start < end <= len(text)
        assert prose.text[slice(*bounds)] == prose.text[slice(*bounds)].strip()
        previous_end = end


@given(comments, comments)
def test_a_word_of_the_prose_maps_back_to_itself(before, after):
    text = f"{before} zebra {after}"
    prose = prepare(text)
    for found in re.finditer("zebra", prose.text):
        assert text[slice(*prose.mapped.original(*found.span()))] == "zebra"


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
        "[quote=ann]\nfools\n[quote]worse[/quote]\nstill quoted\n[/quote]",
        "{quote}\nYou clowns.\n{quote}",
        "{code:java}\nthrow rubbish\n{code}",
        "bq. What a dumb idea.",
        "-  // what a stupid hack\n+  // works around the firmware",
        "Den 3 mars 2026 kl. 10:14 skrev Kim:\n\n> Idioter.",
        "error: stupid failure in module\nerror: you cannot do this now",
        "fatal: bad object 'crap'",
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
        ("Done.\n-- \nAnyone who disagrees is a fool", "Done. Anyone who disagrees is a fool"),
        ("Done.\n-- \nDick Jones\nAcme", "Done. Acme"),
        ("Look.\n\nNonsense", "Look. Nonsense"),
        ("- [x] I read the manual\n- [ ] get a life", "I read the manual get a life"),
        ("Press <kbd>Esc</kbd>, <kbd>you clown</kbd>.", "Press Esc, you clown."),
        ("No.\n\n-----Original Message-----\nYou fool.", "No."),
        (
            "    This was indented by my mail client, sadly.",
            "This was indented by my mail client, sadly.",
        ),
        ("An unclosed <code> tag hides nothing.", "An unclosed tag hides nothing."),
        ("What a cl**ow**n, an id<i></i>i&#111;t.", "What a clown, an idiot."),
        ("It is **a bit** slow, ** a bit** odd.", "It is a bit slow, a bit odd."),
        ("> [!CAUTION]\n> Back up first.\n> Really.\n\n> Not mine.", "Back up first. Really."),
        ("Call `a.kill(9)` with `dumb` set.", "Call code with 'dumb' set."),
        ("### Why bother?\n\nIt hangs.\n\n**Logs**\n\n_No response_", "Why bother? It hangs. Logs"),
        ("## You clowns\n\nIt hangs.\n\n## Version\n\nNew.", "You clowns It hangs. Version New."),
        ("# Nobody here can read", "Nobody here can read"),
        ("- [ ] stop being idiots", "stop being idiots"),
        ("Applied.\n\nThanks,\nDick", "Applied."),
        ("Applied.\n\n-- Willy", "Applied."),
        ("Revert it.\n\nMoron", "Revert it. Moron"),
        ("Done.\n--\nAnn Lee\nDeath to all bugs", "Done. Death to all bugs"),
        ("Done.\n\n--\nAnd you should all be ashamed.", "Done. And you should all be ashamed."),
        ("Ok.\n\n*Od:* a@b.example\n*Wysłano:* 3.3.2026\n*Do:* c@b.example\n\nFools.", "Ok."),
        ("From: a@b.example\nDate: 3 May 2026\nSubject: fix\n\nIt leaks.", "It leaks."),
        (
            "See:\n\nOS: Linux\nYear: 2026\nShell: zsh\n\nHelp.",
            "See: OS: Linux Year: 2026 Shell: zsh Help.",
        ),
        ("So [b]very[/b] slow, see [quote] below.", "So very slow, see [quote] below."),
        ("+ It is fast\n- It is ugly", "+ It is fast - It is ugly"),
        ("error: you never tested this, clown", "error: you never tested this, clown"),
        ("Well done :clap: 🤦🏽‍♀️🙄🙄🙄", "Well done 👏 🤦 🙄"),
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
        ("ꜱᴛᴜᴘɪᴅ 𝐢𝐝𝐞𝐚", "stupid idea"),
        ("you cl\u043ewn", "you clown"),
        ("what a piece of s***", "what a piece of shit"),
        ("f**k this s**t", "fuck this shit"),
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
    text = "`🙂é`\r\n\r\n**First** one&#46;\r\n\r\nSecond one."
    assert [text[start:end] for start, end in prepare(text).sentences] == [
        "First** one&#46;",
        "Second one.",
    ]


@pytest.mark.parametrize("text", ["", " \n", "→ ©", "+1", "```\ncode\n```", "![a](b.png)"])
def test_some_comments_have_no_prose(text):
    assert prepare(text).sentences == ()
