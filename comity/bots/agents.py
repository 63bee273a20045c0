"""Coding agents, whose logins do not say that they are bots."""

# GitHub's GraphQL API and `gh` drop an App's "[bot]", and "Copilot" has no account to look up.
CODING_AGENTS = frozenset(
    {
        "amazon-q-developer",
        "chatgpt-codex-connector",
        "copilot",
        "copilot-pull-request-reviewer",
        "copilot-swe-agent",
        "cubic-dev-ai",
        "cursor",
        "cursoragent",
        "devin-ai-integration",
        "gemini-code-assist",
        "google-labs-jules",
        "greptile-apps",
        "openhands-agent",
    }
)


def is_github_agent(login: str) -> bool:
    """Also knows "claude", which is an agent on GitHub but a person's name anywhere else."""
    return login.casefold() in CODING_AGENTS or login.casefold() == "claude"
