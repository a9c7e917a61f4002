"""Maintains the plugin's one comment on a pull request."""

from pytest_jev.hosting.errors import HostingError
from pytest_jev.hosting.protocol import Comment, HostingClient

# A stored format: it identifies the comment on pull requests that are already open.
MARKER = "<!-- pytest-jev-checks -->"
_PREFIX = f"{MARKER}\n\n"


def get_max_body_length(client: HostingClient) -> int:
    return client.max_comment_length - len(_PREFIX)


def find_own_comment(client: HostingClient, number: int) -> Comment | None:
    """Return the oldest comment that has the marker and the token's login; anyone can copy the marker."""
    candidates = [comment for comment in client.list_comments(number) if comment.body.startswith(MARKER)]
    own_login = client.get_own_login().lower() if candidates else ""
    return next((comment for comment in candidates if comment.author.login.lower() == own_login), None)


def upsert_comment(client: HostingClient, number: int, body: str, *, create: bool = True) -> Comment | None:
    """Set the comment's text to `body`. If there is no comment and `create` is false, return None."""
    if len(body) > (limit := get_max_body_length(client)):
        raise HostingError(f"the comment has {len(body):,} characters; the limit is {limit:,}")
    text = (_PREFIX + body).rstrip()  # GitLab strips trailing whitespace, which would defeat the comparison
    existing = find_own_comment(client, number)
    if existing is None:
        return client.create_comment(number, text) if create else None
    return existing if existing.body == text else client.update_comment(existing, text)
