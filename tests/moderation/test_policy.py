"""The policy file."""

import re

import pytest

from comity.errors import BadInput
from comity.moderation.policy import Policies, Policy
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


def test_without_a_file_the_settings_hold():
    expected = Policy(("incivility", "toxicity"), None, {}, frozenset(["nightly"]), "label")

    assert load(None).of("acme/rocket") == expected


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_later_patterns_win_and_a_repositorys_own_name_wins_over_all(path, encoding, newline):
    path.write_text(FILE, encoding, newline=newline)
    ignored, detectors = frozenset(["nightly", "ünder-test"]), ("toxicity", "threat")

    policies = load(path)

    assert policies.of("ACME/rocket") == (
        Policy(detectors, "precise", {"toxicity": 0.9, "threat": 0}, ignored, "label")
    )
    assert policies.of("acme/group/tool").action == "queue"
    assert policies.of("other/rocket") == (
        Policy(("incivility", "toxicity"), "sensitive", {}, ignored, "queue")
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
    path.write_text(re.search(r"```toml\n(.*?)```", (DOCS / "webhooks.md").read_text(), re.S)[1])

    assert load(path).of("acme/rocket").action == "label"
