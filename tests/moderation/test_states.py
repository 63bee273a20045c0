"""Generated sequences of edits, deletions, reports and decisions, by two moderators."""

from datetime import timedelta

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from comity.moderation.errors import Conflict
from comity.moderation.messages import FlagQuery
from comity.moderation.store import erasure, listing
from comity.moderation.store.database import Database
from tests.moderation.desk import Desk, empty
from tests.moderation.site import comment, deleted, edited

POSTS = st.sampled_from([0, 1])
GRADES = st.sampled_from([0, 3, 4, 5])
MODERATORS = st.sampled_from(["ana", "ben"])
LIVE = ("open", "confirmed", "dismissed")


class Thread(RuleBasedStateMachine):
    """Two comments in one thread. Each rule says what its step may and may not do."""

    def __init__(self, database):
        super().__init__()
        self.desk, self.minute, self.gone, self.seen = Desk(database), 0, set(), {}
        empty(database)

    def flag(self, post):
        statuses = (*LIVE, "expired", "deleted")
        with self.desk.database.reading() as connection:
            pages = [listing.page(connection, FlagQuery(status=one))["flags"] for one in statuses]
        post_id = self.posts[post]["comment"]["id"]
        found = [flag for page in pages for flag in page if flag["source"]["id"] == post_id]
        assert len(found) <= 1
        return found[0] if found else None

    @initialize(grades=st.tuples(GRADES, GRADES))
    def post(self, grades):
        self.posts = [comment("acme/rocket", f"Post{n} Grade {g}") for n, g in enumerate(grades)]
        self.desk.deliver(*self.posts)
        self.flags = [self.flag(0), self.flag(1)]

    def step(self, post, act):
        before = self.flags[post]
        act()
        self.flags[post] = self.flag(post)
        return before, self.flags[post]

    @rule(post=POSTS, grade=GRADES)
    def edit(self, post, grade):
        self.minute += 1
        text = f"Post{post} Grade {grade} at {self.minute}"
        payload = edited(self.posts[post], text, self.minute)

        before, after = self.step(post, lambda: self.desk.deliver(payload))

        if post in self.gone:
            assert after == before
            return
        if grade >= 3:
            assert after["status"] == "open" and after["severity"] >= grade
            assert text in (after["text"], (after["current_texts"] or {}).get("body"))
        if before and before["text"]:
            assert after["edited"] and after["revision"] > before["revision"]
            assert after["actions"] == before["actions"]
            if before["status"] != "dismissed":
                assert (after["status"], after["decision"]) == ("open", before["decision"])
                assert after["severity"] >= before["severity"]
            elif grade < 3:
                assert (after["status"], after["text"]) == ("dismissed", before["text"])

    @rule(post=POSTS)
    def delete(self, post):
        self.gone.add(post)
        _, after = self.step(post, lambda: self.desk.deliver(deleted(self.posts[post])))

        assert after is None or after["status"] == "deleted"
        assert f"Post{post}" not in self.desk.stored()

    @rule(post=POSTS, by=MODERATORS)
    def report(self, post, by):
        before = self.flags[post]
        try:
            _, after = self.step(post, lambda: self.desk.report(self.posts[post], by))
        except Conflict:
            assert post in self.gone or before["text"]
        else:
            assert post not in self.gone and not (before and before["text"])
            assert (after["status"], after["decisions"][-1]["moderator"]) == ("confirmed", by)

    @rule(post=POSTS, by=MODERATORS)
    def look(self, post, by):
        self.seen[by, post] = self.flags[post]

    @rule(
        post=POSTS,
        by=MODERATORS,
        decision=st.sampled_from(["confirm", "lock", "dismiss", "undo"]),
        looks_first=st.booleans(),
    )
    def decide(self, post, by, decision, looks_first):
        before = self.flags[post]
        seen = before if looks_first else self.seen.get((by, post))
        if seen is None:
            return
        fields = {"decision": decision, "revision": seen["revision"]}
        if decision == "lock":
            fields |= {"decision": "confirm", "actions": ["lock"]}
        is_possible = before["status"] in LIVE and (before["text"] or decision == "undo")
        try:
            _, after = self.step(post, lambda: self.desk.decide(seen, by=by, **fields))
        except Conflict as refusal:
            assert (seen != before or not is_possible) and self.flag(post) == before
            if is_possible and len(before["decisions"]) > len(seen["decisions"]):
                assert before["decisions"][-1]["moderator"] in refusal.message
            return
        assert seen == before and is_possible, "a change that was never seen has been overwritten"
        assert after["decision"] == (None if decision == "undo" else fields["decision"])
        standing = [one["action"] for one in after["actions"] if one["state"] == "pending"]
        if decision != "confirm":
            assert standing == (["lock"] if decision == "lock" else [])

    @rule()
    def end_the_retention(self):
        self.desk.write(erasure.expire, timedelta(0))

        decided = [flag and flag["decision"] for flag in self.flags]
        self.flags = [self.flag(0), self.flag(1)]
        assert [flag and flag["decision"] for flag in self.flags] == decided
        assert "Grade" not in self.desk.stored()

    @invariant()
    def the_label_follows_the_flags(self):
        statuses = {flag["status"] for flag in self.flags if flag}
        assert self.desk.is_labelled() == bool(statuses & {"open", "confirmed"})

    @invariant()
    def only_a_person_changes_a_confirmation(self):
        for flag in filter(None, self.flags):
            last = flag["decisions"][-1]["decision"] if flag["decisions"] else None
            assert (flag["decision"] == "confirm") == (last == "confirm")
            assert flag["status"] != "open" or flag["text"], "there is nothing to look at"


def test_a_persons_decision_outranks_the_models_in_any_sequence(tmp_path):
    with Database(str(tmp_path / "comity.db")) as database:
        # Shrinking a failure would take minutes.
        quick = settings(
            max_examples=20,
            stateful_step_count=25,
            deadline=None,
            derandomize=True,
            phases=[Phase.generate],
        )
        run_state_machine_as_test(lambda: Thread(database), settings=quick)
