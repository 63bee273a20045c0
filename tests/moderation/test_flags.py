"""What edits, quotations, renamings and erasures do to flags, on each kind of database."""

from datetime import date, timedelta

import pytest

from comity.moderation.errors import Conflict
from comity.moderation.messages import FlagQuery, TrendQuery
from comity.moderation.store import erasure, listing, outbox, statistics
from tests.moderation.desk import Desk
from tests.moderation.site import comment, deleted, edited

REPOSITORY = "acme/rocket"
THREAT, INSULT, FINE = "Foxglove, Grade 5.", "Larkspur, Grade 3.", "Marigold, Grade 0."


@pytest.fixture
def desk(database):
    return Desk(database)


@pytest.fixture
def with_policy(database, tmp_path, monkeypatch):
    def make(text):
        monkeypatch.setenv("COMITY_GITHUB_TOKEN", "token")
        (tmp_path / "policy.toml").write_text(f'[repositories."*"]\n{text}')
        return Desk(database, tmp_path / "policy.toml")

    return make


def shown(flag):
    current = (flag["current_texts"] or {}).get("body")
    return flag["status"], flag["decision"], flag["edited"], flag["text"], current


def moved(payload, name):
    return payload | {"repository": payload["repository"] | {"full_name": name}}


def thread_deleted(payload):
    return deleted({key: payload[key] for key in ("repository", "issue")})


def test_a_threat_that_is_edited_clean_stays_for_a_moderator(desk):
    payload = comment(REPOSITORY, THREAT)

    desk.deliver(payload, edited(payload, INSULT, 1), edited(payload, FINE, 2))

    assert shown(desk.flag()) == ("open", None, True, THREAT, FINE)
    desk.decide(desk.flag(), "confirm")
    (row,) = desk.write(lambda connection: list(listing.labelled(connection, None)))
    assert (row["text"], row["incivility"]) == (THREAT, 1)


@pytest.mark.parametrize("by_report", [False, True])
def test_an_edit_brings_a_confirmed_post_back_and_the_decision_stands(desk, by_report):
    payload = comment(REPOSITORY, FINE if by_report else THREAT)
    text = payload["comment"]["body"]
    desk.deliver(payload)
    desk.report(payload) if by_report else desk.decide(desk.flag(), "confirm")

    desk.deliver(edited(payload, f"{text} "))

    assert shown(desk.flag()) == ("open", "confirm", True, text, f"{text} ") and desk.is_labelled()
    assert shown(desk.decide(desk.flag(), "confirm"))[:3] == ("confirmed", "confirm", False)


def test_a_new_base_branch_is_no_edit(desk):
    request = {"id": 5, "number": 7, "title": THREAT, "body": FINE}
    opened = {"action": "opened", "repository": {"full_name": REPOSITORY}, "pull_request": request}
    desk.deliver(opened, event="pull_request")
    confirmed = desk.decide(desk.flag(), "confirm")

    rebased = {"action": "edited", "changes": {"base": {"ref": {"from": "main"}}}}
    desk.deliver(opened | rebased | {"pull_request": request | {"body": ""}}, event="pull_request")

    assert desk.flag() == confirmed


def test_a_dismissal_does_not_stand_under_a_new_threat(desk):
    payload = comment(REPOSITORY, INSULT)
    desk.deliver(payload)
    desk.decide(desk.flag(), "dismiss")

    desk.deliver(edited(payload, THREAT))

    assert shown(desk.flag()) == ("open", None, True, THREAT, None)


def test_a_second_moderator_is_told_who_decided_what(desk):
    desk.deliver(comment(REPOSITORY, THREAT))
    read_by_both = desk.flag()
    dismissed = desk.decide(read_by_both, "dismiss", by="ana", revision=1)

    for fields in ({"revision": 1}, {}):
        with pytest.raises(Conflict, match="ana dismissed this flag"):
            desk.decide(read_by_both, "confirm", by="ben", **fields)

    assert desk.flag() == dismissed
    assert desk.decide(dismissed, "confirm", by="ben", revision=2)["status"] == "confirmed"


def test_two_edits_of_a_review_are_put_in_order(desk):
    def review(body, replaced):
        written = {"id": 3, "body": body, "submitted_at": "2026-01-02T03:00:00Z"}
        thread = {"repository": {"full_name": REPOSITORY}, "pull_request": {"id": 5, "number": 7}}
        return {
            "action": "edited",
            "review": written,
            "changes": {"body": {"from": replaced}},
        } | thread

    desk.deliver(review(THREAT, FINE), review(FINE, "Good."), event="pull_request_review")

    assert shown(desk.flag()) == ("open", None, False, THREAT, None)


def test_the_callback_is_told_when_a_flagged_post_is_deleted_or_emptied(desk):
    posts = [comment(REPOSITORY, THREAT, number=number) for number in range(1, 5)]
    removed, emptied, in_a_removed_thread, late = posts
    desk.deliver(*posts[:3], deleted(removed), edited(emptied, ""), deleted(late), late)
    desk.deliver(thread_deleted(in_a_removed_thread), event="issues")

    sent = desk.jobs("callback")

    last = {verdict["source"]["number"]: verdict for verdict in sent}
    assert {(one["flagged"], one["assessed"]) for one in last.values()} == {(False, False)}
    assert [last[n]["source"]["action"] for n in (1, 2, 3)] == ["deleted", "edited", "deleted"]
    assert len({verdict["id"] for verdict in sent}) == len(sent) == 8


def test_a_post_that_was_not_read_is_not_counted_as_clean(desk):
    issue = {"id": 5, "number": 7, "title": FINE, "body": "Polish."}
    opened = {"action": "opened", "repository": {"full_name": REPOSITORY}, "issue": issue}
    desk.deliver(opened, event="issues")
    desk.deliver(comment(REPOSITORY, FINE))

    assert [verdict["assessed"] for verdict in desk.jobs("callback")] == [False, True]
    periods = desk.write(statistics.trend, TrendQuery(count=2))["periods"]
    assert [sum(one[name] for one in periods) for name in ("posts", "not_assessed")] == [2, 1]


def test_posts_that_were_not_read_do_not_lower_the_rate_of_flags(desk):
    def rates():
        periods = desk.write(statistics.trend, TrendQuery(count=2))["periods"]
        return {one["flags_per_100_posts"] for one in periods} - {None}

    desk.deliver(comment(REPOSITORY, "Polish."))
    assert rates() == set()
    desk.deliver(comment(REPOSITORY, THREAT))
    assert rates() == {100}


def test_quoted_abuse_is_queued_and_nothing_automatic_follows(with_policy):
    desk = with_policy("hide_from = 0")

    desk.deliver(comment(REPOSITORY, f"> {THREAT}\n\n{FINE}"))

    flag = desk.flag()
    assert (flag["status"], flag["quoted_abuse"], flag["detectors"]) == ("open", True, [])
    assert not (desk.jobs("label") or flag["actions"] or desk.jobs("callback")[0]["flagged"])
    assert not desk.jobs("notify")
    assert desk.decide(flag, "confirm")["status"] == "confirmed" and desk.is_labelled()
    assert desk.decide(flag, "undo")["status"] == "open" and not desk.is_labelled()


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "the quotation first"])
def test_quoting_a_flagged_post_raises_no_second_flag(desk, order):
    posts = [comment(REPOSITORY, f"Well.\n**{THREAT}**"), comment(REPOSITORY, f"> {THREAT}\nStop.")]

    desk.deliver(*posts[::order], comment(REPOSITORY, f"> {THREAT}\n> {INSULT}"))

    assert [flag["text"][:4] for flag in desk.flags()] == ["Well", "> Fo"]


def test_a_post_that_quotes_very_many_sentences_is_queued_without_a_search(desk):
    desk.deliver(comment(REPOSITORY, THREAT))

    desk.deliver(*(comment(REPOSITORY, f"> {THREAT}\n" * count) for count in (20, 21)))

    assert [flag["text"].count(">") for flag in desk.flags()] == [0, 21]


def test_only_flags_from_the_policys_severity_are_announced(with_policy):
    desk = with_policy("notify_from = 4")

    desk.deliver(*(comment(REPOSITORY, text) for text in (INSULT, "Grade 4.", THREAT, FINE)))

    (message,) = desk.jobs("notify")
    assert (message["count"], [flag["id"] for flag in message["flags"]]) == (2, [3, 2])


def test_the_policy_hides_from_a_severity_but_overrules_no_moderator(with_policy):
    desk = with_policy("hide_from = 4")
    payload = comment(REPOSITORY, "Grade 4.")
    desk.deliver(payload, comment(REPOSITORY, INSULT))

    asked = [(one["action"], one["moderator"]) for one in desk.flag(1)["actions"]]
    assert asked == [("hide", None)] and desk.flag(2)["actions"] == []
    desk.decide(desk.flag(1), "dismiss")
    desk.deliver(edited(payload, "Grade 4. "))
    assert [one["state"] for one in desk.flag(1)["actions"]] == ["undoing"]


def test_an_exempt_role_is_not_scored_unless_its_post_was_reported(with_policy):
    desk = with_policy('exempt_roles = ["owner"]\nhide_from = 3')
    owners, newcomers = (comment(REPOSITORY, INSULT, number=number) for number in (1, 2))
    owners["comment"]["author_association"] = "OWNER"
    newcomers["comment"]["author_association"] = "FIRST_TIMER"

    desk.deliver(owners, newcomers)

    assert [flag["source"]["role"] for flag in desk.flags()] == ["FIRST_TIMER"]
    reported = desk.report(owners)
    desk.deliver(edited(owners, THREAT))
    flag = desk.flag(reported["id"])
    assert (flag["status"], flag["text"], flag["actions"]) == ("open", THREAT, [])


def test_a_scanned_post_gets_one_flag_on_its_own_day_and_nothing_else(with_policy):
    desk = with_policy("hide_from = 3")
    payload = comment(REPOSITORY, THREAT)

    desk.deliver(payload, edited(payload, f"{THREAT} Again."), scanned=True)

    (flag,) = desk.flags()
    assert (flag["scanned"], flag["revision"], flag["created_at"].date()) == (
        True,
        1,
        date(2026, 1, 2),
    )
    assert not any(desk.jobs(kind) for kind in ("label", "action", "callback", "notify"))


@pytest.mark.parametrize("name", ["acme/comet", "other/rocket"], ids=["renamed", "transferred"])
def test_a_thread_is_one_thread_whatever_its_repository_is_called(desk, name):
    before, after = comment(REPOSITORY, THREAT), moved(comment(REPOSITORY, INSULT), name)
    desk.deliver(before, after)

    desk.decide(desk.flag(2), "dismiss")
    assert desk.is_labelled() and len(desk.flags(repository=name)) == 1
    assert desk.write(statistics.repositories) == [name]
    desk.deliver(thread_deleted(after), event="issues")

    assert "Grade" not in desk.stored() and not desk.is_labelled()


def test_a_deleted_repository_takes_its_texts_with_it(desk):
    payload, late = comment(REPOSITORY, THREAT), comment(REPOSITORY, THREAT)
    desk.deliver(payload, comment("acme/other", INSULT, number=8))

    desk.deliver({"action": "deleted", "repository": payload["repository"]}, event="repository")
    desk.deliver(late)

    assert "Foxglove" not in desk.stored() and [flag["text"] for flag in desk.flags()] == [INSULT]
    late["comment"] |= {"id": 10**9, "updated_at": "2999-01-01T00:00:00Z"}
    desk.deliver(late)
    assert len(desk.flags()) == 2, "a repository that was restored is moderated again"


def test_flags_follow_a_transferred_issue(desk):
    payload, there = comment(REPOSITORY, THREAT), comment("acme/other", number=30)
    desk.deliver(payload)
    changes = {"new_issue": there["issue"], "new_repository": there["repository"]}

    transfer = thread_deleted(payload) | {"action": "transferred", "changes": changes}
    desk.deliver(transfer, event="issues")

    assert [flag["source"]["number"] for flag in desk.flags(repository="acme/other")] == [30]
    desk.deliver(thread_deleted(there), event="issues")
    assert "Foxglove" not in desk.stored()


def test_a_flag_from_before_the_label_holds_it_once_confirmed(desk):
    desk.deliver(comment(REPOSITORY, THREAT))
    # With no label set, the job for it ends without doing anything.
    desk.write(outbox.finish, *desk.write(outbox.claim, "label", 1))
    assert not desk.is_labelled()

    desk.decide(desk.flag(1), "confirm")
    assert desk.is_labelled()
    desk.deliver(comment(REPOSITORY, INSULT))
    desk.decide(desk.flag(2), "dismiss")

    assert desk.is_labelled()


def test_an_author_is_erased_from_a_report_by_link_and_from_posts_that_they_edited(desk):
    theirs, anothers = comment(REPOSITORY, FINE, author="Leaver"), comment(REPOSITORY, INSULT)
    desk.deliver(theirs, anothers, edited(anothers, THREAT) | {"sender": {"login": "Leaver"}})
    desk.report(theirs)
    never_delivered = desk.report(comment(REPOSITORY, "From last year."))

    erased = desk.write(erasure.erase_author, "@leaver")

    assert (erased["flags"], erased["unattributed"]) == (1, [never_delivered["id"]])
    stored = desk.stored()
    assert "Marigold" not in stored and "leaver" not in stored.lower() and THREAT in stored


def test_a_flag_whose_text_has_expired_leaves_the_queue_and_cannot_be_decided(desk):
    desk.deliver(comment(REPOSITORY, THREAT), comment(REPOSITORY, INSULT, number=8))
    desk.decide(desk.flag(2), "confirm")

    desk.write(erasure.expire, timedelta(0))

    assert [desk.flag(n)["status"] for n in (1, 2)] == ["expired", "confirmed"]
    assert not desk.is_labelled(7) and desk.is_labelled(8)
    with pytest.raises(Conflict, match="erased"):
        desk.decide(desk.flag(2), "dismiss")
    assert desk.decide(desk.flag(2), "undo")["status"] == "expired" and not desk.is_labelled(8)


def test_each_flag_is_shown_once_when_posts_are_edited_between_pages(desk):
    posts = [comment(REPOSITORY, f"Grade {grade}") for grade in (4.5, 4.2, 4, 3.5, 3.2, 3)]
    desk.deliver(*posts)
    first = desk.write(listing.page, FlagQuery(limit=2))

    desk.decide(first["flags"][0], "dismiss")
    desk.deliver(edited(posts[0], "Grade 3.1"), edited(posts[4], "Grade 4.8"))
    second = desk.write(listing.page, FlagQuery(limit=2, cursor=first["next"]))
    desk.deliver(edited(posts[4], "Grade 5", minute=2))
    third = desk.write(listing.page, FlagQuery(limit=2, cursor=second["next"]))

    seen = [flag["id"] for page in (first, second, third) for flag in page["flags"]]
    assert seen == [1, 2, 3, 4, 5, 6] and third["next"] is None
    assert [flag["id"] for flag in desk.flags()] == [5, 2, 3, 4, 1, 6]


def test_a_detectors_trend_and_thresholds_follow_its_own_ticks_and_scores(desk):
    desk.deliver(*(comment(REPOSITORY, f"Grade {grade}") for grade in (4.99, 4.9, 4.85, 4.8)))
    desk.decide(desk.flag(1), "confirm")
    desk.decide(desk.flag(2), "confirm", detectors=["incivility", "spam"])
    desk.decide(desk.flag(3), "confirm", detectors=["incivility"])
    desk.decide(desk.flag(4), "dismiss")

    def totals(detector):
        periods = desk.write(statistics.trend, TrendQuery(detector=detector, count=2))["periods"]
        return [sum(one[name] for one in periods) for name in ("flags", "confirmed", "reported")]

    assert [totals(one) for one in (None, "toxicity", "spam")] == [[4, 3, 0], [4, 1, 0], [0, 0, 1]]
    steps = desk.write(statistics.thresholds, "toxicity", "grader", 0.5, None)["thresholds"]
    effects = {round(one["threshold"], 4): (one["confirmed"], one["dismissed"]) for one in steps}
    assert (effects[0.5], effects[0.98], effects[0.9801]) == ((1, 3), (1, 1), (1, 0))
