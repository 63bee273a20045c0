"""The accounts that are known to be bots. Webhooks, threads and files all use this one list.

A name that merely looks like a bot's is not enough, since anyone could choose one and go unread.
"""

import re

# GitHub's GraphQL API and `gh` drop an App's "[bot]", and "Copilot" has no account to look up.
_AGENTS = frozenset(
    """
    amazon-q-developer bito-code-review chatgpt-codex-connector coderabbitai
    codescene-delta-analysis codiumai-pr-agent-pro copilot copilot-pull-request-reviewer
    copilot-swe-agent cubic-dev-ai cursor cursoragent devin-ai-integration ellipsis-dev
    gemini-code-assist google-labs-jules graphite-app greptile-apps korbit-ai openhands-agent
    qodo-code-review qodo-merge qodo-merge-pro sourcery-ai
    """.split()  # noqa: SIM905
)
# Other Apps, and services that post from ordinary accounts. GitLab's `support-bot` is not one of
# them: it posts the mail that people outside the project send to its service desk.
_SERVICES = frozenset(
    """
    alert-bot bors bors-servo claassistant codecov codecov-commenter codecov-io coveralls
    dependabot elasticmachine facebook-github-bot github-actions gitlabduo googlebot gopherbot
    k8s-ci-robot k8s-triage-robot lkp@intel.com mergify netlify openshift-ci-robot pytorchmergebot
    renovate renovate-bot rust-highfive rustbot sonarcloud sonarqubecloud stale vercel
    """.split()  # noqa: SIM905
)
# GitLab generates these names for access tokens and service accounts. They end in a random number.
_GITLAB_NAME = re.compile(
    r"(?:project|group)_\d+_bot(?:\d*|_[0-9a-f]+)"
    r"|service_account_(?:(?:group|project)_\d+_)?[0-9a-f]{16,}"
)


def is_known_bot(login: str | None, *, on_github: bool = False) -> bool:
    """Whether a login, in any case, is a bot's. A platform's own mark of a bot counts as well.

    `on_github` adds "claude", which is an agent there but a person's name anywhere else.
    """
    name = (login or "").casefold()
    return (
        name.endswith("[bot]")
        or name in _AGENTS
        or name in _SERVICES
        or bool(_GITLAB_NAME.fullmatch(name))
        or (on_github and is_github_agent(name))
    )


def is_github_agent(login: str) -> bool:
    """Whether a login on GitHub is that of a coding or review agent."""
    return login.casefold() in _AGENTS or login.casefold() == "claude"
