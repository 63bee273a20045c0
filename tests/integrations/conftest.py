import pytest

from tests.bots.github_stand_in import GitHubStandIn
from tests.integrations import callers
from tests.servers import running_service


@pytest.fixture(scope="package")
def _stand_ins():
    with GitHubStandIn() as github, GitHubStandIn() as receiver:
        github.serve("/repos/acme/rocket/issues/7/labels", [], method="POST")
        receiver.serve(callers.CALLBACK_PATH, {}, method="POST")
        yield github, receiver


@pytest.fixture
def github(_stand_ins):
    """GitHub's API, which has seen no request yet."""
    _stand_ins[0].requests.clear()
    return _stand_ins[0]


@pytest.fixture
def receiver(_stand_ins):
    """The operator's callback, which has seen no request yet."""
    _stand_ins[1].requests.clear()
    return _stand_ins[1]


@pytest.fixture(scope="package")
def guarded(_stand_ins, tmp_path_factory):
    """A service with API keys, both webhooks and both actions switched on."""
    github, receiver = _stand_ins
    policy = tmp_path_factory.mktemp("policy") / "policy.toml"
    policy.write_text('[repositories."quiet/*"]\naction = "queue"\ndetectors = ["toxicity"]\n')
    env = {
        "COMITY_POLICY": policy,
        "COMITY_API_KEYS": f"another-key,{callers.KEY}",
        "COMITY_ACCESS_LOG": "true",
        "COMITY_GITHUB_API_URL": github.url,
        "COMITY_GITHUB_TOKEN": "token-for-labels",
        "COMITY_GITHUB_LABEL": callers.LABEL,
        "COMITY_GITHUB_WEBHOOK_SECRET": callers.GITHUB_SECRET,
        "COMITY_GITLAB_WEBHOOK_SECRET": callers.GITLAB_SECRET,
        "COMITY_GITLAB_SIGNING_TOKEN": callers.GITLAB_SIGNING_TOKEN,
        "COMITY_PERSPECTIVE_ORIGINS": "https://Forum.example:443/, http://127.0.0.1:8080",
        "COMITY_WEBHOOK_CALLBACK_URL": f"{receiver.url}{callers.CALLBACK_PATH}?token=in-the-url",
        "COMITY_WEBHOOK_CALLBACK_SECRET": callers.CALLBACK_SECRET,
        "COMITY_WEBHOOK_IGNORED_AUTHORS": "Release-Train, nightly",
        "COMITY_WEBHOOK_TIMEOUT_S": "120",
    }
    with running_service(env=env) as server:
        yield server
