import pytest

from comity.bots.known import is_known_bot

RANDOM = "6018816a18e515214e0c34c2b33523fc"


@pytest.mark.parametrize(
    "login",
    [
        *("anything[bot]", "Copilot", "sourcery-ai", "qodo-merge-pro", "codecov", "GitLabDuo"),
        *("project_5_bot", "project_5_bot2", f"group_12_bot_{RANDOM}", "alert-bot"),
        *(f"service_account_{RANDOM}", f"service_account_group_345_{RANDOM}"),
    ],
)
def test_apps_services_and_generated_names_are_bots(login):
    assert is_known_bot(login)


@pytest.mark.parametrize(
    "login",
    [
        *(None, "", "support-bot", "service_account_bob", "service_account_ada"),
        *("project_5_bot_lover", "sourcery-ai-fan", "my-bot", "Claude"),
    ],
)
def test_a_name_that_resembles_a_bot_s_is_a_person_s(login):
    assert not is_known_bot(login)


def test_claude_is_an_agent_only_on_github():
    assert is_known_bot("claude", on_github=True)
