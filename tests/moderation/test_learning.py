"""From decisions to figures and to training rows."""

import csv
import io

import pytest

from comity.errors import BadInput
from comity_training.data.own import load_own
from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.commands import flags_command
from tests.moderation.site import comment, deleted, edited, new_repository

CONFIRMED = f'=1+1, "so"\r\n\r\n{ABUSIVE}'
DISMISSED = f"{ABUSIVE} 🙂 Only joking."
ONLY_UNCIVIL = f"{ABUSIVE} Really."
APOLOGISED = f"{ABUSIVE} Truly."
MISSED = "Please rename this variable."


@pytest.fixture(scope="module")
def decided(site):
    """A repository with ten posts, of which seven were flagged, and one more that was reported."""
    name = new_repository()
    texts = [
        CONFIRMED,
        DISMISSED,
        ONLY_UNCIVIL,
        APOLOGISED,
        f"{ABUSIVE} Gone.",
        f"{ABUSIVE} Undone.",
    ]
    posts = [comment(name, text, number=n) for n, text in enumerate([*texts, ABUSIVE], 1)]
    site.deliver(*posts, *(comment(name, CALM) for _ in range(3)))
    flags = sorted(site.flags(name), key=lambda flag: flag["source"]["number"])
    decisions = ["confirm", "dismiss", "confirm", "confirm", "confirm", "confirm"]
    for flag, decision in zip(flags, decisions, strict=False):
        site.decide(flag, decision)
    site.decide(flags[2], "confirm", detectors=["incivility"])
    site.decide(flags[5], "undo")
    site.deliver(edited(posts[3], CALM), deleted(posts[4]))
    url = comment(name, number=20)["comment"]["html_url"]
    site.post("/v1/flags", {"text": MISSED, "url": url, "detectors": ["incivility"]})
    return name


def test_training_reads_the_export_as_it_is(site, decided, tmp_path):
    labels = tmp_path / "labels.csv"

    flags_command(
        "export", "--database", site.location, "--repository", decided, "--output", labels
    )

    def rows(detector):
        return load_own(labels, detector=detector)

    both = {CONFIRMED: 1, DISMISSED: 0, APOLOGISED: 1}
    assert {row.text: row.label for row in rows("toxicity")} == {**both, ONLY_UNCIVIL: 0}
    assert {row.text: row.label for row in rows("incivility")} == (
        {**both, ONLY_UNCIVIL: 1, MISSED: 1}
    )
    assert len({row.thread for row in rows("incivility")}) == 5
    assert labels.stat().st_mode & 0o777 == 0o600
    assert "\"'=1+1" in labels.read_text()
    with pytest.raises(BadInput, match="no label for threat"):
        rows("threat")


def test_the_trend_counts_each_post_once(site, decided):
    # Two days, since the posts may have straddled midnight.
    periods = site.get("/v1/review/trend", repository=decided, period="day", count=2)["periods"]

    names = ("posts", "flags", "confirmed", "dismissed", "reported")
    assert [sum(period[name] for period in periods) for name in names] == [10, 7, 4, 1, 1]
    for period in (period for period in periods if period["posts"] == 10):
        assert (period["flags_per_100_posts"], period["confirmed_share"]) == (70, 0.8)
    weeks = site.get("/v1/review/trend", repository=decided, detector="threat")["periods"]
    assert len(weeks) == 12 and not any(week["flags"] for week in weeks)


def test_each_threshold_says_which_decided_posts_it_would_flag(site, decided):
    statuses = ("confirmed", "dismissed", "open", "deleted")
    scores = [
        (flag["results"]["body"]["incivility"]["score"], flag["status"] != "dismissed")
        for status in statuses
        for flag in site.flags(decided, status)
        if flag["decision"]
    ]

    answer = site.get("/v1/review/thresholds", repository=decided, detector="incivility")

    assert (answer["confirmed"], answer["dismissed"]) == (5, 1)
    effects = {effect["threshold"]: effect for effect in answer["thresholds"]}
    assert (effects[answer["in_use"]]["confirmed"], effects[answer["in_use"]]["dismissed"]) == (
        4,
        1,
    )
    for threshold, effect in effects.items():
        flagged = [confirmed for score, confirmed in scores if score >= threshold]
        assert (effect["confirmed"], effect["dismissed"]) == (sum(flagged), flagged.count(False))


def test_a_suggested_score_becomes_a_label(site):
    text = "Suggested through Perspective."

    def suggest(**values):
        scores = {name: {"summaryScore": {"value": value}} for name, value in values.items()}
        body = {"comment": {"text": text}, "attributeScores": scores}
        site.post("/v1alpha1/comments:suggestscore", body, key=callers.KEY)
        export = flags_command("export", "--database", site.location).stdout
        rows = [row for row in csv.DictReader(io.StringIO(export)) if row["text"] == text]
        return [(row["toxicity"], row["incivility"]) for row in rows]

    assert suggest(SPAM=1) == []
    assert suggest(TOXICITY=0.9) == [("1", "")]
    assert suggest(INCIVILITY=1) == [("1", "1")]
    assert suggest(TOXICITY=0) == [("0", "1")]


def test_the_export_marks_spam_and_what_is_not_public(site):
    posts = {word: comment(new_repository(), f"{ABUSIVE} {word}") for word in ("public", "private")}
    for word, payload in posts.items():
        payload["repository"]["private"] = word == "private"
    note = callers.gitlab_note(f"{ABUSIVE} confidential", internal=True)
    note["project"] = {"path_with_namespace": new_repository(), "visibility_level": 20}
    site.deliver(*posts.values())
    site.deliver_note(note)
    names = [post["repository"]["full_name"] for post in posts.values()]

    for name in (*names, note["project"]["path_with_namespace"]):
        site.decide(*site.flags(name), "confirm", detectors=["spam"])
        done = flags_command("export", "--database", site.location, "--repository", name)

        (row,) = csv.DictReader(io.StringIO(done.stdout))
        assert (row["visibility"], row["spam"]) == (row["text"].split()[-1], "1")
        assert ("Not public" in done.stderr) == (row["visibility"] != "public")
