"""Selects the hosting service from the environment."""

import re
import time
from collections.abc import Mapping

from pytest_jev.hosting.protocol import HostingClient
from pytest_jev.hosting.transport import Sleep

_PUBLIC_REMOTE = re.compile(
    r"(?:(?:https|ssh)://)?(?:[^@/]+@)?(?P<host>github\.com|gitlab\.com)(?::\d+/|[:/])(?P<path>.+?)(?:\.git)?/?"
)


def create_client(
    environ: Mapping[str, str], remote_url: str = "", sleep: Sleep = time.sleep
) -> HostingClient | None:
    """Return a client for the configured service, or None without a token and an API URL. Sends no request.

    Outside CI, a `remote_url` on github.com or gitlab.com supplies the API URL and the repository. There is
    no other default, because it would send a self-hosted server's token to the public service.
    """
    if not environ.get("GITHUB_API_URL") and not environ.get("CI_API_V4_URL"):
        variables = {name: value for name, value in environ.items() if value}
        environ = derive_variables(remote_url) | variables
    if environ.get("JEV_GITLAB_TOKEN") and environ.get("CI_API_V4_URL"):
        from pytest_jev.hosting.gitlab import GitLabClient

        return GitLabClient(environ, sleep)
    if environ.get("GITHUB_TOKEN") and environ.get("GITHUB_API_URL"):
        from pytest_jev.hosting.github import GitHubClient

        return GitHubClient(environ, sleep)
    return None


def derive_variables(remote_url: str) -> dict[str, str]:
    """Return the CI variables that identify the repository at `remote_url`, if it is on a public service."""
    match = _PUBLIC_REMOTE.fullmatch(remote_url.strip())
    if match is None:
        return {}
    if match["host"] == "github.com":
        return {"GITHUB_API_URL": "https://api.github.com", "GITHUB_REPOSITORY": match["path"]}
    return {"CI_API_V4_URL": "https://gitlab.com/api/v4", "CI_PROJECT_ID": match["path"]}
