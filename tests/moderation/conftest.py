import pytest

from comity.moderation.store.database import Database
from tests.integrations import callers
from tests.moderation.desk import empty
from tests.moderation.postgresql import running_postgresql
from tests.moderation.site import (
    LabellingGitHub,
    Receiver,
    Site,
    comment,
    environment,
    new_repository,
)
from tests.servers import running_service

POLICY = """
[repositories."quiet/*"]
action = "queue"
detectors = ["toxicity"]
ignored_authors = ["Release-Manager"]

[repositories."strict/*"]
detectors = ["toxicity"]
thresholds = { toxicity = 0 }
"""


@pytest.fixture(scope="package")
def postgresql():
    with running_postgresql() as server:
        yield server


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def new_location(request, tmp_path_factory):
    """A function that gives an empty database, of each kind in turn."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql").new_database
    return lambda: str(tmp_path_factory.mktemp("review") / "comity.db")


@pytest.fixture(scope="package")
def _shared_database(new_location):
    with Database(new_location()) as shared:
        yield shared


@pytest.fixture
def database(_shared_database):
    empty(_shared_database)
    return _shared_database


@pytest.fixture(scope="package")
def site(new_location, tmp_path_factory):
    """One service with every option on. Each test keeps to a repository of its own."""
    location, folder = new_location(), tmp_path_factory.mktemp("site")
    (folder / "policy.toml").write_text(POLICY)
    with LabellingGitHub() as labelling, Receiver() as callback:
        env = environment(location, labelling, callback)
        env |= {"COMITY_WEBHOOK_CALLBACK_DECISIONS": "true", "COMITY_PERSPECTIVE_FEEDBACK": "true"}
        env |= {
            "COMITY_ACCESS_LOG": "true",
            "COMITY_GITLAB_SIGNING_TOKEN": callers.GITLAB_SIGNING_TOKEN,
            "COMITY_WEBHOOK_CALLBACK_URL": f"{callback.url}/?token=in-the-url",
            "COMITY_WEBHOOK_IGNORED_AUTHORS": "Release-Train, nightly",
        }
        # Paths are relative, as an operator types them.
        args = ["--database", env.pop("COMITY_DATABASE"), "--policy", "policy.toml"]
        if "://" not in location:
            args[1], location = "comity.db", str(folder / "comity.db")
        with (
            running_service(env, args, cwd=folder) as service,
            Database(location, create=False) as database,
        ):
            site = Site(service, location, database, labelling, callback, folder / "policy.toml")
            # A link in a report counts only if deliveries come from its host.
            site.deliver(comment(new_repository(), callers.CALM))
            yield site


@pytest.fixture
def repository():
    return new_repository()
