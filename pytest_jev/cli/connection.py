"""Connects a command to the project's hosting service."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pytest_jev.core.errors import InputError
from pytest_jev.core.serialization import format_line
from pytest_jev.hosting.errors import HostingError
from pytest_jev.hosting.factory import create_client
from pytest_jev.hosting.protocol import HostingClient
from pytest_jev.parsers.project import Project
from pytest_jev.sources.git import Git


@contextmanager
def open_client(project: Project) -> Iterator[HostingClient]:
    """Yield the client. Raise InputError if none is configured, and in place of any HostingError."""
    remote_url = ""
    with suppress(InputError):
        remote_url = Git(project.layout.root).read_output("config", "--get", "remote.origin.url")
    try:
        if (client := create_client(os.environ, remote_url)) is None:
            raise InputError(
                "no hosting service is configured; set GITHUB_TOKEN or JEV_GITLAB_TOKEN and, for a "
                "self-hosted server outside CI, GITHUB_API_URL and GITHUB_REPOSITORY, or CI_API_V4_URL and "
                "CI_PROJECT_ID"
            )
        with closing(client):
            yield client
    except HostingError as error:
        raise InputError(format_line(str(error))) from None
