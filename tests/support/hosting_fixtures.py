"""Fixtures that start a loopback hosting service and connect a client to it."""

from contextlib import closing

import pytest
from support.github_server import GitHubServer
from support.gitlab_server import GitLabServer

from pytest_jev.hosting.factory import create_client

SERVER_TYPES = {"github": GitHubServer, "gitlab": GitLabServer}
only_github = pytest.mark.parametrize("hosting_server", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("hosting_server", ["gitlab"], indirect=True)


@pytest.fixture(params=SERVER_TYPES)
def hosting_server(request, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = SERVER_TYPES[request.param]()
    yield server
    server.stop()


@pytest.fixture
def sleep_durations():
    """The delays that `hosting_client` requested; it does not wait."""
    return []


@pytest.fixture
def hosting_client(hosting_server, sleep_durations):
    with closing(create_client(hosting_server.get_environment(), sleep=sleep_durations.append)) as client:
        yield client
