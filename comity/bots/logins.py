"""What a login says about its account, for the model that is allowed to read it."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Stems count anywhere in a login; short words, which occur inside names, only by themselves.
_STEMS = re.compile(
    "action|admin|agent|auto|build|deploy|github|gitlab|infra|integrat|jenkins|machine|merge"
    "|mirror|publish|release|renovate|review|robo|runner|service|sync|test|translat|updat"
)
_WORDS = frozenset({"app", "cd", "ci", "cla", "gh", "ops", "oss", "pr", "sa", "svc", "team"})

LOGIN_FEATURES = (
    "login_is_app",
    "login_has_bot",
    "login_ends_in_bot",
    "login_has_word_bot",
    "login_automation_words",
    "login_length",
    "login_words",
    "login_separators",
    "login_digits",
    "login_capitals",
)


def login_features(login: str) -> list[float]:
    """The values of `LOGIN_FEATURES`."""
    name = login.removesuffix("[bot]")
    lower = name.lower()
    words = [word.lower() for word in _WORD.findall(name)]
    return [
        name != login,
        "bot" in login.lower(),
        lower.rstrip("0123456789-_").endswith("bot"),
        "bot" in words or "robot" in words,
        len(_STEMS.findall(lower)) + sum(word in _WORDS for word in words),
        len(name),
        len(words),
        name.count("-") + name.count("_"),
        sum(map(str.isdigit, name)),
        sum(map(str.isupper, name)),
    ]
