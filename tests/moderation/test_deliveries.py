"""Webhooks to a service with a database."""

import json

from standardwebhooks import Webhook

from tests.integrations import callers
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.site import comment, deleted, edited, new_repository
from tests.servers import wait_until

ALSO_ABUSIVE = "Shut the fuck up, you stupid moron."


def test_a_delivery_is_queued_then_flagged_called_back_and_labelled(site, repository):
    payload = comment(repository)

    answer = callers.deliver(site.service, "issue_comment", payload)
    site.settle()

    (flag,), (verdict,) = site.flags(repository), site.receiver.about(repository)
    assert (answer.status_code, answer.json()) == (202, {"status": "queued", "id": verdict["id"]})
    assert (flag["status"], flag["text"], flag["labels"]) == ("open", ABUSIVE, ["uncivil", "toxic"])
    assert all(flag[key] == verdict[key] for key in ("source", "labels", "results", "models"))
    assert site.is_labelled(repository)
    signed = site.receiver.requests[-1]
    assert Webhook(callers.CALLBACK_SECRET).verify(json.dumps(signed.body), signed.headers)
    assert "idiot" not in site.service.log()


def test_a_calm_comment_is_only_called_back_and_a_redelivery_does_nothing(site, repository):
    payload = comment(repository, CALM)

    site.deliver(payload, payload)
    site.deliver(payload)

    assert [verdict["flagged"] for verdict in site.receiver.about(repository)] == [False]
    assert not site.flags(repository) and not site.is_labelled(repository)


def test_an_edit_replaces_the_flag_and_reopens_it_unless_the_text_is_the_same(site, repository):
    payload = comment(repository)
    site.deliver(payload)
    first = site.decide(*site.flags(repository), "dismiss")

    site.deliver(edited(payload, ABUSIVE, minute=1))
    assert not site.flags(repository)
    site.deliver(edited(payload, ALSO_ABUSIVE, minute=2))

    (flag,) = site.flags(repository)
    assert (flag["id"], flag["revision"], flag["text"]) == (first["id"], 3, ALSO_ABUSIVE)
    assert site.is_labelled(repository)


def test_the_label_goes_only_with_the_threads_last_flag(site, repository):
    cleaned, emptied, removed = (comment(repository) for _ in range(3))
    site.deliver(cleaned, emptied, removed, comment(repository, number=8))

    site.deliver(edited(cleaned, CALM), edited(emptied, ""))
    still_open = [flag for flag in site.flags(repository) if flag["edited"]]
    for flag in still_open:
        site.decide(flag, "dismiss")
    assert site.is_labelled(repository) and len(still_open) == 2
    site.deliver(deleted(removed))

    assert not site.is_labelled(repository) and site.is_labelled(repository, 8)
    site.deliver(edited(cleaned, ALSO_ABUSIVE, minute=2))
    assert site.is_labelled(repository)


def test_a_label_that_someone_already_removed_is_no_failure(site, repository):
    site.deliver(comment(repository))
    site.github.thread(repository, 7).labels.clear()
    site.github.writes.clear()

    site.decide(*site.flags(repository), "dismiss")

    assert not site.github.writes and not site.failing()


def test_a_late_delivery_is_called_back_but_does_not_undo_a_later_one(site, repository):
    cleaned, same_second, removed, worsened = (comment(repository, number=n) for n in (1, 2, 3, 4))
    worsened["comment"]["body"] = CALM

    site.deliver(edited(cleaned, CALM, minute=2), edited(cleaned, ABUSIVE, minute=1), cleaned)
    site.deliver(edited(same_second, CALM, minute=0), same_second, deleted(removed), removed)
    site.deliver(edited(worsened, ALSO_ABUSIVE), worsened)

    flags = {
        one["source"]["number"]: (one["text"], one["edited"]) for one in site.flags(repository)
    }
    assert flags == {1: (ABUSIVE, True), 2: (ABUSIVE, True), 4: (ALSO_ABUSIVE, False)}
    # One for each version, and one to say that the deleted post is gone.
    assert len(site.receiver.about(repository)) == 9


def test_failures_are_listed_counted_and_retried_in_order(site, repository):
    payload, given_up = comment(repository), comment(repository, CALM, number=8)
    site.receiver.down = True
    try:
        site.deliver(payload, edited(payload, CALM), given_up, wait=False)
        site.settle("score", "label")
        assert site.flags(repository)[0]["edited"], "the callback's outage held up the scoring"

        def failing():
            site.post("/v1/review/failures/retry", {})
            listed = site.get("/v1/review/failures")
            return listed["total"] == 2 and {job["url"]: job for job in listed["jobs"]}

        jobs = wait_until(failing)
        wait_until(lambda: site.service.metric("comity_jobs_failing", kind="callback") == 2)
        job = jobs[given_up["comment"]["html_url"]]
        assert (job["kind"], job["error"]) == ("callback", "the callback answered 503")
        assert site.post("/v1/review/failures/discard", {"ids": [job["id"]]}) == {"jobs": 1}
    finally:
        site.receiver.down = False
    site.post("/v1/review/failures/retry", {})
    site.settle()

    assert [verdict["flagged"] for verdict in site.receiver.about(repository)] == [True, False]


def test_each_repository_follows_its_policy(site):
    quiet, strict = new_repository("Quiet"), new_repository("strict")
    ignored = comment(quiet, author="release-manager")

    skipped = callers.deliver(site.service, "issue_comment", ignored)
    site.deliver(comment(quiet), comment(strict, CALM))

    assert skipped.json() == {"status": "skipped", "reason": "ignored_author"}
    assert [flag["labels"] for flag in site.flags(quiet)] == [["toxic"]]
    assert not site.is_labelled(quiet) and site.is_labelled(strict)
    in_use = site.get("/v1/review/thresholds", repository=strict, detector="toxicity")["in_use"]
    assert in_use == 0


def test_any_character_and_any_length_of_name_can_be_stored(site):
    text = f"\0🙄 '; -- {ABUSIVE}"
    note = callers.gitlab_note(text, username="a\0b" + "é" * 9000, updated_at="9" * 50)
    note["project"]["path_with_namespace"] = repository = "odd\0/name"
    headers = {"X-Gitlab-Token": callers.GITLAB_SECRET}

    callers.post(site.service, "/webhooks/gitlab", json=note, headers=headers).raise_for_status()
    site.settle()

    assert [flag["text"] for flag in site.flags(repository)] == [text]
    assert site.post("/v1/review/erasures", {"author": "a\0b"})["flags"] == 0
