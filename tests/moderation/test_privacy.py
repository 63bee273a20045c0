"""What is kept of a post, and for how long."""

import subprocess
from datetime import timedelta
from pathlib import Path

from sqlalchemy import update

from comity.moderation.store.schema import flags, now
from tests.integrations.callers import ABUSIVE, CALM
from tests.moderation.commands import flags_command
from tests.moderation.site import comment, deleted, edited
from tests.servers import wait_until


def assert_gone(site, *words, hurry=True):
    """From the tables, and with SQLite from the files' very bytes.

    To `hurry` is to empty SQLite's log here, which the service does only every few seconds.
    """
    assert [word for word in words if word in site.stored()] == []
    if "://" not in site.location:
        files = list(Path(site.location).parent.glob("comity.db*"))
        assert files and all(file.stat().st_mode & 0o077 == 0 for file in files)

        def is_overwritten():
            if hurry:
                site.database.empty_log()
            # Another process may read the files; closing them here would drop this one's locks.
            return not found_by_grep(words, files)

        wait_until(is_overwritten)


def found_by_grep(words, files):
    done = subprocess.run(["grep", "-qF", "\n".join(words), *files])
    assert done.returncode in (0, 1)
    return done.returncode == 0


def test_text_and_name_stay_only_with_a_flag(site, repository):
    calm = comment(repository, f"{CALM} Marigold.", author="calm-author")
    removed = comment(repository, f"{ABUSIVE} Hyacinth.", author="sorry-author")
    site.deliver(calm, removed, edited(removed, f"{CALM} Camellia."))
    assert "Hyacinth" in site.stored()

    site.deliver(deleted(removed))

    assert_gone(site, "Marigold", "calm-author", "Hyacinth", "Camellia", "sorry-author")


def test_deleting_an_issue_erases_its_comments_even_those_still_to_come(site, repository):
    first, late = (comment(repository, f"{ABUSIVE} Foxglove.") for _ in range(2))
    site.deliver(first, comment(repository, number=8))
    site.decide(next(flag for flag in site.flags(repository) if "Fox" in flag["text"]), "confirm")

    site.deliver(deleted({key: first[key] for key in ("repository", "issue")}), event="issues")
    site.deliver(late)

    assert_gone(site, "Foxglove")
    assert [flag["text"] for flag in site.flags(repository, "deleted")] == [None]
    assert [flag["source"]["number"] for flag in site.flags(repository)] == [8]
    assert not site.is_labelled(repository) and site.is_labelled(repository, 8)


def test_an_author_is_erased_from_flags_and_pending_jobs(site, repository):
    site.deliver(comment(repository, f"{ABUSIVE} Larkspur.", author="Leaving-Author"))
    site.deliver(comment(repository, number=8))
    site.receiver.down = True
    try:
        site.deliver(comment(repository, CALM, author="leaving-author"), wait=False)
        site.settle("score")
        erased = site.post("/v1/review/erasures", {"author": "@LEAVING-author"})
    finally:
        site.receiver.down = False
    site.settle()

    assert (erased["flags"], erased["jobs"]) == (1, 1)
    assert_gone(site, "Larkspur", "Leaving-Author", "leaving-author")
    assert not site.is_labelled(repository) and len(site.flags(repository)) == 1


def test_the_command_erases_an_author_and_the_api_one_flag(site, repository):
    site.deliver(comment(repository, f"{ABUSIVE} Snowdrop.", author="asked-by-mail"))
    site.deliver(comment(repository, f"{ABUSIVE} Bluebell."))

    done = flags_command("erase", "--author", "asked-by-mail", "--database", site.location)
    (flag,) = site.flags(repository)
    answer = site.call("DELETE", f"/v1/flags/{flag['id']}")
    site.settle()

    assert done.stdout.startswith("Flags erased: 1.") and answer.status_code == 204
    assert_gone(site, "Snowdrop", "Bluebell")
    assert not site.is_labelled(repository)


def test_text_goes_when_the_retention_ends_and_the_flag_leaves_the_queue(site, repository):
    site.deliver(comment(repository, f"{ABUSIVE} Primrose.", author="past-author"))
    site.deliver(comment(repository, number=8))
    old, recent = sorted(site.flags(repository), key=lambda flag: flag["id"])
    with site.database.writing() as connection:
        for flag, days in ((old, 90.01), (recent, 89.99)):
            aged = update(flags).values(text_stored_at=now() - timedelta(days=days))
            connection.execute(aged.where(flags.c.id == flag["id"]))

    wait_until(lambda: site.get(f"/v1/flags/{old['id']}")["text"] is None)

    assert_gone(site, "Primrose", "past-author", hurry=False)
    assert site.get(f"/v1/flags/{recent['id']}") == recent
    site.settle()
    assert site.flags(repository) == [recent] and not site.is_labelled(repository)
