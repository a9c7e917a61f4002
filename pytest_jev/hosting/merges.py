"""Determines which commits of the base branch a merged pull request added."""

from collections.abc import Sequence

from pytest_jev.hosting.protocol import Commit


def count_merged_commits(pull_request_commits: Sequence[Commit], history: Sequence[Commit]) -> int:
    """Return how many leading commits of `history` the pull request added.

    `history` is the first-parent log from `PullRequest.merged_sha`, newest first. The result is 1 for a merge
    or a squash. For a rebase or a fast-forward, the change is `merged_sha~COUNT..merged_sha`.
    """
    # A rebase changes a commit's SHA, but keeps its message and author date. It drops empty commits and
    # merge commits, so the count may be less than the number of `pull_request_commits`.
    identities = {(commit.message.strip(), commit.authored_at) for commit in pull_request_commits}
    count = 0
    for commit in history[: len(pull_request_commits)]:
        if (commit.message.strip(), commit.authored_at) not in identities:
            break
        count += 1
    return max(count, 1)
