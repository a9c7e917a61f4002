"""A stateful GitHub REST API on loopback. Replies have every field that GitHub's OpenAPI schema requires."""

import json
from datetime import datetime

from support.hosting_server import FORK_ID, REPOSITORY_ID, Account, HostingServer, Response, route

_REPOSITORY = "/repos/{owner}/{repo}"
_USER_URLS = """avatar events followers following gists html organizations received_events repos starred
    subscriptions"""
_REPOSITORY_URLS = """archive assignees blobs branches clone collaborators comments commits compare contents
    contributors deployments downloads events forks git git_commits git_refs git_tags hooks html issue_comment
    issue_events issues keys labels languages merges milestones mirror notifications pulls releases ssh
    stargazers statuses subscribers subscription svn tags teams trees"""
_REPOSITORY_FLAGS = "private archived disabled has_downloads has_issues has_pages has_projects has_wiki"
_REPOSITORY_COUNTS = (
    "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
)
_PULL_REQUEST_LINKS = "comments commits html issue review_comment review_comments self statuses"
_FORBIDDEN = Response(403, {"message": "Resource not accessible by integration"})


def format_time(time):
    return time and f"{time:%Y-%m-%dT%H:%M:%SZ}"


class GitHubServer(HostingServer):
    api_prefix = "/api/v3"
    check_name = "jev.yml"
    bot_login = "helper[bot]"
    own_login = "github-actions[bot]"

    def __init__(self):
        super().__init__()
        self.organization = Account(1, "acme", None)
        self.web_url = f"{self.origin}/acme/shop"
        self.issue_numbers = set()  # pull requests to present as plain issues in comment listings

    def get_environment(self):
        """Return the variables for API access; the caller adds GITHUB_ACTIONS and the event, if needed."""
        return {
            "GITHUB_API_URL": self.api_url,
            "GITHUB_SERVER_URL": self.origin,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_TOKEN": self.token,
        }

    def write_event(self, path, name, source, base_sha="0" * 40, sender=None, **fields):
        """Write an event file and return its variables. `source` is a run for `workflow_run`, else a PR.

        `fields` replace those of the run or the merge group.
        """
        if name == "workflow_run":
            event = {"workflow_run": self._render_run(source) | fields}
        elif name == "merge_group":
            head_ref = f"refs/heads/gh-readonly-queue/main/pr-{source.number}-{base_sha}"
            event = {"merge_group": {"base_sha": base_sha, "head_ref": head_ref, **fields}}
        elif name == "issue_comment":
            event = {"issue": {"number": source.number, "pull_request": {"url": self.api_url}}}
        else:
            event = {"number": source.number, "pull_request": self._render_pull_request(source, base_sha)}
        event["sender"] = self._render_user(sender or self.author)
        path.write_text(json.dumps(event | {"repository": self._render_repository(self.organization)}))
        return {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(path)}

    def _authorize(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Response(401, {"message": "Bad credentials"})
        if request.route != "/user" and not request.path.startswith(f"{self.api_prefix}/repos/acme/shop/"):
            return Response(404, {"message": "Not Found"})
        return _FORBIDDEN if self.is_read_only and request.method != "GET" else None

    @route("GET", "/user")
    def _get_user(self, request):
        if self.own_account.is_bot:
            return _FORBIDDEN
        profile = {
            **dict.fromkeys(["bio", "blog", "company", "email", "hireable", "location", "name"]),
            **dict.fromkeys(["followers", "following", "public_gists", "public_repos"], 0),
            **dict.fromkeys(["created_at", "updated_at"], format_time(self._time)),
        }
        return Response(200, self._render_user(self.own_account) | profile)

    @route("GET", _REPOSITORY + "/pulls")
    def _list_pull_requests(self, request, owner, repo):
        query = request.query
        items = [
            self._render_pull_request(item)
            for item in sorted(
                self.pull_requests.values(),
                key=lambda item: item.updated_at if query.get("sort") == "updated" else item.number,
                reverse=query.get("direction", "desc") == "desc",
            )
        ]
        items = [
            item
            for item in items
            if query.get("state", "open") in ("all", item["state"])
            and query.get("base") in (None, item["base"]["ref"])
            and query.get("head") in (None, item["head"]["label"])
        ]
        return self._paginate(request, items)

    @route("GET", _REPOSITORY + "/pulls/{pull_number}")
    def _get_pull_request(self, request, owner, repo, number):
        item = self.pull_requests[number]
        details = {
            **dict.fromkeys(["additions", "changed_files", "comments", "deletions", "review_comments"], 0),
            "commits": len(item.commits),
            "maintainer_can_modify": False,
            "mergeable": True,
            "mergeable_state": "clean",
            "merged": bool(item.merged_at),
            "merged_by": None,
        }
        return Response(200, self._render_pull_request(item) | details)

    @route("GET", _REPOSITORY + "/pulls/{pull_number}/commits")
    def _list_commits(self, request, owner, repo, number):
        return self._paginate(
            request, list(map(self._render_commit, self.pull_requests[number].commits[:250]))
        )

    @route("GET", _REPOSITORY + "/pulls/{pull_number}/reviews")
    def _list_reviews(self, request, owner, repo, number):
        return self._paginate(request, list(map(self._render_review, self.pull_requests[number].reviews)))

    @route("GET", _REPOSITORY + "/issues/comments")
    def _list_repository_comments(self, request, owner, repo):
        since = datetime.fromisoformat(request.query.get("since", "2000-01-01T00:00:00Z"))
        comments = [comment for comment in self.comments.values() if comment.updated_at >= since]
        return self._paginate(request, list(map(self._render_comment, comments)))

    @route("GET", _REPOSITORY + "/issues/{issue_number}/comments")
    def _list_issue_comments(self, request, owner, repo, number):
        comments = self.list_comments(self.pull_requests[number])
        return self._paginate(request, list(map(self._render_comment, comments)))

    @route("POST", _REPOSITORY + "/issues/{issue_number}/comments")
    def _create_comment(self, request, owner, repo, number):
        if len(request.body["body"]) > 65_536:
            return Response(422, {"message": "Validation Failed", "documentation_url": self.origin})
        comment = self.add_comment(self.pull_requests[number], self.own_account, request.body["body"])
        return Response(201, self._render_comment(comment))

    @route("PATCH", _REPOSITORY + "/issues/comments/{comment_id}")
    def _update_comment(self, request, owner, repo, comment_id):
        if len(request.body["body"]) > 65_536:
            return Response(422, {"message": "Validation Failed", "documentation_url": self.origin})
        comment = self.edit_comment(self.comments[comment_id], request.body["body"])
        return Response(200, self._render_comment(comment))

    @route("GET", _REPOSITORY + "/collaborators/{username}/permission")
    def _get_permission(self, request, owner, repo, login):
        account = self.accounts[login]
        role = account.role or "none"
        user = self._render_user(account) | {"role_name": role}
        return Response(200, {"permission": role, "role_name": role, "user": user})

    @route("GET", _REPOSITORY + "/actions/runs")
    def _list_runs(self, request, owner, repo):
        runs = [
            run for run in reversed(self.runs.values()) if request.query.get("head_sha") in (None, run.sha)
        ]
        return self._paginate(request, list(map(self._render_run, runs)), "workflow_runs")

    @route("GET", _REPOSITORY + "/actions/runs/{run_id}")
    def _get_run(self, request, owner, repo, run_id):
        response = Response(200, self._render_run(self.runs[run_id]))
        self._poll_run(self.runs[run_id])
        return response

    @route("POST", _REPOSITORY + "/actions/runs/{run_id}/rerun")
    def _rerun(self, request, owner, repo, run_id):
        if self.runs[run_id].pending_poll_count:
            return Response(403, {"message": "This workflow is already running"})
        self.runs[run_id].rerun_count += 1
        return Response(201, {})

    @route("GET", _REPOSITORY + "/actions/artifacts")
    def _list_artifacts(self, request, owner, repo):
        artifacts = reversed(self.artifacts.values())
        return self._paginate(request, list(map(self._render_artifact, artifacts)), "artifacts")

    @route("GET", _REPOSITORY + "/actions/runs/{run_id}/artifacts")
    def _list_run_artifacts(self, request, owner, repo, run_id):
        artifacts = [item for item in reversed(self.artifacts.values()) if item.run.id == run_id]
        return self._paginate(request, list(map(self._render_artifact, artifacts)), "artifacts")

    @route("GET", _REPOSITORY + "/actions/artifacts/{artifact_id}/{archive_format}")
    def _download_artifact(self, request, owner, repo, artifact_id, archive_format):
        artifact = self.artifacts[artifact_id]
        if artifact.is_expired:
            return Response(410, {"message": "Artifact has expired"})
        return self._redirect_to_storage(artifact)

    def _render_resource(self, resource_id, url_names=""):
        urls = {f"{name}_url": self.api_url for name in url_names.split()}
        return {"id": resource_id, "node_id": f"N{resource_id}", "url": self.api_url, **urls}

    def _render_user(self, account):
        return account and self._render_resource(account.id, _USER_URLS) | {
            "login": account.login,
            "type": "Bot" if account.is_bot else "User",
            "gravatar_id": "",
            "site_admin": False,
        }

    def _render_repository(self, owner):
        is_fork = owner is not self.organization
        return {
            **self._render_resource(FORK_ID if is_fork else REPOSITORY_ID, _REPOSITORY_URLS),
            **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
            **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
            **dict.fromkeys(["description", "homepage", "language", "license"]),
            **dict.fromkeys(["created_at", "pushed_at", "updated_at"]),
            "name": "shop",
            "full_name": f"{owner.login}/shop",
            "owner": self._render_user(owner),
            "fork": is_fork,
            "default_branch": "main",
        }

    def _get_head_owner(self, pull_request):
        return pull_request.author if pull_request.is_fork else self.organization

    def _render_branch(self, owner, name, sha):
        user, repository = self._render_user(owner), self._render_repository(owner)
        return {"label": f"{owner.login}:{name}", "ref": name, "sha": sha, "user": user, "repo": repository}

    def _render_pull_request(self, item, base_sha="0" * 40):
        urls = "comments commits diff issue patch review_comment review_comments statuses"
        return {
            **self._render_resource(item.number, urls),
            **dict.fromkeys(["assignee", "auto_merge", "milestone"]),
            "_links": {name: {"href": self.api_url} for name in _PULL_REQUEST_LINKS.split()},
            "number": item.number,
            "title": item.title,
            "body": item.description or None,
            "user": self._render_user(item.author),
            "author_association": "CONTRIBUTOR",
            "html_url": f"{self.web_url}/pull/{item.number}",
            "state": "open" if item.is_open else "closed",
            "locked": False,
            "labels": [],
            "head": self._render_branch(self._get_head_owner(item), item.head_branch, item.head_sha),
            "base": self._render_branch(self.organization, item.base_branch, base_sha),
            "created_at": format_time(item.commits[0].pushed_at),
            "updated_at": format_time(item.updated_at),
            "closed_at": None if item.is_open else format_time(item.updated_at),
            "merged_at": format_time(item.merged_at),
            "merge_commit_sha": item.merged_sha or "f" * 40,  # before the merge, a test merge
        }

    def _render_commit(self, commit):
        signature = {"name": "author", "email": "author@example.com", "date": format_time(commit.authored_at)}
        return {
            **dict.fromkeys(["url", "html_url", "comments_url"], self.api_url),
            **dict.fromkeys(["author", "committer"]),
            "sha": commit.sha,
            "node_id": commit.sha,
            "parents": [],
            "commit": {
                "message": commit.message.strip(),
                "author": signature,
                "committer": signature,
                "comment_count": 0,
                "tree": {"sha": commit.sha, "url": self.api_url},
                "url": self.api_url,
            },
        }

    def _render_review(self, review):
        return {
            **dict.fromkeys(["html_url", "pull_request_url"], self.api_url),
            "id": review.id,
            "node_id": f"N{review.id}",
            "_links": {name: {"href": self.api_url} for name in ("html", "pull_request")},
            "user": self._render_user(review.author),
            "author_association": "MEMBER",
            "body": "",
            "state": review.state,
            "commit_id": review.sha,
        }

    def _render_comment(self, comment):
        kind = "issues" if comment.number in self.issue_numbers else "pull"
        return {
            **self._render_resource(comment.id),
            "user": self._render_user(comment.author),
            "body": comment.body,
            "html_url": f"{self.web_url}/{kind}/{comment.number}#issuecomment-{comment.id}",
            "issue_url": f"{self.api_url}/repos/acme/shop/issues/{comment.number}",
            "created_at": format_time(comment.created_at),
            "updated_at": format_time(comment.updated_at),
        }

    def _render_run(self, run):
        return {
            **self._render_resource(run.id, "artifacts cancel check_suite jobs logs rerun workflow"),
            **dict.fromkeys(["created_at", "updated_at"], format_time(run.created_at)),
            "html_url": f"{self.web_url}/actions/runs/{run.id}",
            "path": f".github/workflows/{run.name}",
            "workflow_id": 1,
            "run_number": run.id,
            "run_attempt": run.rerun_count + 1,
            "display_title": run.pull_request.title,
            "event": "pull_request",
            "status": "in_progress" if run.pending_poll_count else "completed",
            "conclusion": None if run.pending_poll_count else "failure",
            "head_sha": run.sha,
            "head_branch": run.pull_request.head_branch,
            "head_commit": None,
            "head_repository": self._render_repository(self._get_head_owner(run.pull_request)),
            "repository": self._render_repository(self.organization),
            "pull_requests": [],
        }

    def _render_artifact(self, artifact):
        run = artifact.run
        return {
            **self._render_resource(artifact.id, "archive_download"),
            **dict.fromkeys(["created_at", "updated_at"], format_time(artifact.created_at)),
            "name": artifact.name,
            "size_in_bytes": len(artifact.archive),
            "expired": artifact.is_expired,
            "expires_at": None,
            "workflow_run": {
                "id": run.id,
                "repository_id": REPOSITORY_ID,
                "head_repository_id": run.pull_request.head_repository_id,
                "head_branch": run.pull_request.head_branch,
                "head_sha": run.sha,
            },
        }
