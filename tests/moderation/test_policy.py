"""The policy file."""

import math
import re

import pytest

from comity.errors import BadInput
from comity.moderation.policy import Policies
from comity.moderation.settings import ModerationSettings
from tests.integrations.test_docs import DOCS

FILE = """
[repositories."Acme/Rocket"]
action = "label"
thresholds = { toxicity = 0.9 }

[repositories."*"]
action = "queue"
sensitivity = "sensitive"
ignored_authors = ["@Ünder-Test"]

[repositories."acme/*"]
sensitivity = "precise"
detectors = ["toxicity", "threat"]
thresholds = { toxicity = 0.5, threat = 0 }
"""


def load(path):
    settings = {"github_label": "heated", "webhook_ignored_authors": "nightly"}
    return Policies(ModerationSettings(policy=path, **settings))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.toml"


def counting(policy):
    return policy.detectors, set(policy.thresholds), policy.readers


def test_without_a_file_a_post_is_flagged_when_its_text_is_and_nothing_is_hidden():
    policy = load(None).of("acme/rocket")

    assert counting(policy) == ([], set(), ["incivility", "toxicity"])
    assert (policy.sensitivity, policy.action, policy.hide_from) == (None, None, math.inf)
    assert (policy.ignored_authors, policy.exempt_roles) == (["nightly"], [])


def test_a_detector_with_a_threshold_counts_too(path):
    path.write_text('[repositories."*"]\nthresholds = { threat = 0.4 }')

    policy = Policies(ModerationSettings(policy=path), {"toxicity": 0.7, "tone": 0.1}).of("a/b")

    assert counting(policy) == ([], {"threat", "toxicity"}, ["incivility", "toxicity", "threat"])


def test_a_repository_can_switch_off_what_a_pattern_switched_on(path, monkeypatch):
    monkeypatch.setenv("COMITY_GITHUB_TOKEN", "token")
    path.write_text(
        '[repositories."*"]\nhide_from = 0\nexempt_roles = ["member"]\nreplies.calm = "Calm."\n'
        '[repositories."a/b"]\nhide_from = false\nexempt_roles = []\nreplies.stop = "Stop."'
    )

    wide, own = map(load(path).of, ("a/c", "a/b"))

    assert (wide.hide_from, wide.exempt_roles, list(wide.replies)) == (0, ["MEMBER"], ["calm"])
    assert (own.hide_from, own.exempt_roles, list(own.replies)) == (math.inf, [], ["calm", "stop"])


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_later_patterns_win_and_a_repositorys_own_name_wins_over_all(path, encoding, newline):
    path.write_text(FILE, encoding, newline=newline)
    ignored, detectors = ["nightly", "ünder-test"], ["toxicity", "threat"]

    policies = load(path)

    own, other = policies.of("ACME/rocket"), policies.of("other/rocket")
    assert counting(own) == (detectors, set(detectors), detectors)
    assert (own.sensitivity, own.action) == ("precise", "label")
    assert (own.thresholds, own.ignored_authors) == ({"toxicity": 0.9, "threat": 0}, ignored)
    assert policies.of("acme/group/tool").action == "queue"
    assert counting(other) == ([], set(), ["incivility", "toxicity"])
    assert (other.sensitivity, other.action, other.ignored_authors) == (
        "sensitive",
        "queue",
        ignored,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[repositories."*"]\nsensitivty = "precise"', "sensitivty: there is no such field"),
        ('[repositories."*"]\nsensitivity = "high"', "'precise', 'balanced' or 'sensitive'"),
        ('[repositories."a/b"]\ndetectors = ["tone"]', r"a/b.detectors\[0\]: choose from"),
        ('[repositories."*"]\ndetectors = []', "at least 1"),
        ('[repositories."*"]\nthresholds = { toxicity = 80 }', "less than or equal to 1"),
        ('[repositories."*"]\naction = "label"', "needs COMITY_GITHUB_LABEL"),
        ('[repositories."*"]\nhide_from = 4', "hide_from needs a GitHub App"),
        ('[repositories."*"]\nhide_from = 6', "hide_from: give a severity from 0 to 5, or false"),
        ('[repositories."*"]\nhide_from = true', "hide_from: give a severity from 0 to 5"),
        ('[repositories."*"]\nexempt_roles = ["admin"]', "OWNER, MEMBER"),
        ('[repositories."*"]\nreplies = { calm = " " }', "'calm' is empty"),
        ("[repositories.rocket]", "not OWNER/NAME"),
        ("[repositories.acme/rocket]", "not valid TOML.*line 1"),
        (FILE.encode("utf-16"), "not in UTF-8"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(path, content, message):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())

    with pytest.raises(BadInput, match=f"policy.toml.*{message}"):
        Policies(ModerationSettings(policy=path))


def test_the_manuals_example_is_valid(path):
    path.write_text(re.search(r"```toml\n(.*?)```", (DOCS / "moderation.md").read_text(), re.S)[1])

    policy = Policies(ModerationSettings(policy=path)).of("acme/rocket")
    assert (policy.sensitivity, policy.thresholds) == ("precise", {"toxicity": 0.8})
