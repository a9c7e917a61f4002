"""A stateful GitLab REST API on loopback."""

from datetime import datetime, timedelta

from support.hosting_server import REPOSITORY_ID, HostingServer, Response, route

_PROJECT = "/projects/{id}"
_MERGE_REQUESTS = _PROJECT + "/merge_requests"
_MERGE_REQUEST = _MERGE_REQUESTS + "/{merge_request_iid}"
_JOB_TOKEN_ROUTES = (_MERGE_REQUESTS, _MERGE_REQUEST, _MERGE_REQUEST + "/notes")
_ACCESS_LEVELS = {"read": 20, "write": 30, "admin": 40}
_REVIEW_NOTES = {
    "APPROVED": "approved this merge request",
    "DISMISSED": "unapproved this merge request",
    "CHANGES_REQUESTED": "requested changes",
    "COMMENTED": "left review comments",
}


def format_time(time):
    return time and f"{time:%Y-%m-%dT%H:%M:%S}.000Z"


class GitLabServer(HostingServer):
    api_prefix = "/api/v4"
    job_token = "hosting-test-job-token"
    check_name = "jev"
    bot_login = "release-service"
    own_login = "project_7_bot_0a1b"

    def __init__(self):
        super().__init__()
        self.web_url = f"{self.origin}/acme/shop"

    def get_environment(self, pull_request=None):
        """Return the variables for API access, in the pipeline of `pull_request` if one is given."""
        variables = {
            "CI_API_V4_URL": self.api_url,
            "CI_PROJECT_ID": str(REPOSITORY_ID),
            "CI_PROJECT_URL": self.web_url,
            "CI_JOB_TOKEN": self.job_token,
            "JEV_GITLAB_TOKEN": self.token,
        }
        if pull_request:
            variables["CI_PROJECT_ID"] = str(pull_request.head_repository_id)
            variables["CI_MERGE_REQUEST_PROJECT_ID"] = str(REPOSITORY_ID)
            variables["CI_MERGE_REQUEST_IID"] = str(pull_request.number)
        return variables

    def _authorize(self, request):
        allows_job_token = request.method == "GET" and request.route in _JOB_TOKEN_ROUTES
        has_job_token = allows_job_token and request.headers.get("job-token") == self.job_token
        if not has_job_token and request.headers.get("private-token") != self.token:
            return Response(401, {"message": "401 Unauthorized"})
        if request.route.startswith(_PROJECT) and request.path.split("/")[4] not in ("7", "acme%2Fshop"):
            return Response(404, {"message": "404 Project Not Found"})
        if self.is_read_only and request.method != "GET":
            return Response(403, {"error": "insufficient_scope"})
        return None

    @route("GET", "/user")
    def _get_own_user(self, request):
        return Response(200, self._render_user(self.own_account) | {"bot": self.own_account.is_bot})

    @route("GET", "/users/{id}")
    def _get_user(self, request, user_id):
        account = self._get_account(user_id)
        return Response(200, self._render_user(account) | {"bot": account.is_bot})

    @route("GET", _PROJECT + "/members/all/{user_id}")
    def _get_member(self, request, project, user_id):
        account = self._get_account(user_id)
        return Response(200, self._render_user(account) | {"access_level": _ACCESS_LEVELS[account.role]})

    @route("GET", _MERGE_REQUESTS)
    def _list_merge_requests(self, request, project):
        query = request.query
        since = datetime.fromisoformat(query.get("updated_after", "2000-01-01T00:00:00Z"))
        items = sorted(
            (item for item in self.pull_requests.values() if item.updated_at >= since),
            key=lambda item: item.updated_at if query.get("order_by") == "updated_at" else item.number,
            reverse=query.get("sort", "desc") == "desc",
        )
        items = [
            item
            for item in map(self._render_merge_request, items)
            if query.get("state", "all") in ("all", item["state"])
            and query.get("target_branch") in (None, item["target_branch"])
        ]
        return self._paginate(request, items)

    @route("GET", _MERGE_REQUEST)
    def _get_merge_request(self, request, project, number):
        item = self.pull_requests[number]
        pipelines = [self._render_pipeline(run) for run in self.runs.values() if run.pull_request is item]
        head_pipeline = pipelines[-1] if pipelines else None
        return Response(200, self._render_merge_request(item) | {"head_pipeline": head_pipeline})

    @route("GET", _MERGE_REQUEST + "/commits")
    def _list_commits(self, request, project, number):
        commits = [
            {"id": commit.sha, "message": commit.message, "authored_date": format_time(commit.authored_at)}
            for commit in reversed(self.pull_requests[number].commits)
        ]
        return self._paginate(request, commits)

    @route("GET", _MERGE_REQUEST + "/versions")
    def _list_versions(self, request, project, number):
        versions = [
            {"id": index, "head_commit_sha": commit.sha, "created_at": format_time(commit.pushed_at)}
            for index, commit in enumerate(self.pull_requests[number].commits, 1)
        ]
        return self._paginate(request, versions[::-1])

    @route("GET", _MERGE_REQUEST + "/approvals")
    def _get_approvals(self, request, project, number):
        # As in GitLab's default configuration, an approval survives later pushes.
        reviews = self.pull_requests[number].reviews
        latest = {review.author.id: review for review in reviews if review.state != "COMMENTED"}
        approvers = [review.author for review in latest.values() if review.state == "APPROVED"]
        return Response(200, {"approved_by": [{"user": self._render_user(user)} for user in approvers]})

    @route("GET", _MERGE_REQUEST + "/notes")
    def _list_notes(self, request, project, number):
        item = self.pull_requests[number]
        notes = [
            *map(self._render_comment, self.list_comments(item)),
            *map(self._render_review, item.reviews),
        ]
        notes.sort(key=lambda note: note["created_at"], reverse=request.query.get("sort", "desc") == "desc")
        return self._paginate(request, notes)

    @route("POST", _MERGE_REQUEST + "/notes")
    def _create_note(self, request, project, number):
        comment = self.add_comment(
            self.pull_requests[number], self.own_account, request.body["body"].rstrip()
        )
        return Response(201, self._render_comment(comment))

    @route("PUT", _MERGE_REQUEST + "/notes/{note_id}")
    def _update_note(self, request, project, number, note_id):
        if self.comments[note_id].author is not self.own_account:
            return Response(403, {"message": "403 Forbidden"})
        comment = self.edit_comment(self.comments[note_id], request.body["body"].rstrip())
        return Response(200, self._render_comment(comment))

    @route("GET", _PROJECT + "/pipelines/{pipeline_id}/jobs")
    def _list_pipeline_jobs(self, request, project, run_id):
        return self._paginate(request, [self._render_job(self.runs[run_id])])

    @route("GET", _PROJECT + "/jobs")
    def _list_jobs(self, request, project):
        return self._paginate(request, list(map(self._render_job, reversed(self.runs.values()))))

    @route("GET", _PROJECT + "/jobs/{job_id}")
    def _get_job(self, request, project, run_id):
        response = Response(200, self._render_job(self.runs[run_id]))
        self._poll_run(self.runs[run_id])
        return response

    @route("POST", _PROJECT + "/jobs/{job_id}/retry")
    def _retry_job(self, request, project, run_id):
        run = self.runs[run_id]
        if run.pending_poll_count:
            return Response(403, {"message": "403 Forbidden - Job is not retryable"})
        run.rerun_count += 1
        return Response(201, self._render_job(run))

    @route("GET", _PROJECT + "/jobs/{job_id}/artifacts")
    def _download_artifact(self, request, project, run_id):
        artifact = self._find_artifact(run_id)
        if artifact is None or artifact.is_expired:
            return Response(404, {"message": "404 Not Found"})
        return self._redirect_to_storage(artifact)

    def _get_account(self, user_id):
        return {account.id: account for account in self.accounts.values()}[user_id]

    def _find_artifact(self, run_id):
        return next((item for item in reversed(self.artifacts.values()) if item.run.id == run_id), None)

    def _render_user(self, account):
        return account and {
            "id": account.id,
            "username": account.login,
            "name": account.login,
            "state": "active",
        }

    def _render_merge_request(self, item):
        return {
            "id": 1000 + item.number,
            "iid": item.number,
            "title": item.title,
            "description": item.description or None,
            "author": self._render_user(item.author),
            "web_url": f"{self.web_url}/-/merge_requests/{item.number}",
            "state": "opened" if item.is_open else "merged" if item.merged_at else "closed",
            "sha": item.head_sha,
            "source_branch": item.head_branch,
            "target_branch": item.base_branch,
            "source_project_id": item.head_repository_id,
            "target_project_id": REPOSITORY_ID,
            "updated_at": format_time(item.updated_at),
            "merged_at": format_time(item.merged_at),
            "merge_commit_sha": item.merged_sha if item.merge_method == "merge" else None,
            "squash_commit_sha": item.merged_sha if item.merge_method == "squash" else None,
        }

    def _render_comment(self, comment):
        return {
            "id": comment.id,
            "body": comment.body,
            "author": self._render_user(comment.author),
            "system": False,
            "created_at": format_time(comment.created_at),
            "updated_at": format_time(comment.updated_at),
        }

    def _render_review(self, review):
        return {
            "id": review.id,
            "body": _REVIEW_NOTES[review.state],
            "author": self._render_user(review.author),
            "system": True,
            **dict.fromkeys(["created_at", "updated_at"], format_time(review.created_at)),
        }

    def _render_pipeline(self, run):
        return {"id": run.id, "project_id": REPOSITORY_ID, "sha": run.sha}

    def _render_job(self, run):
        job = {
            "id": run.id,
            "name": run.name,
            "status": "running" if run.pending_poll_count else "failed",
            "web_url": f"{self.web_url}/-/jobs/{run.id}",
            "created_at": format_time(run.created_at),
            "pipeline": self._render_pipeline(run),
            "artifacts_expire_at": None,
        }
        if artifact := self._find_artifact(run.id):
            retention = timedelta(days=-1 if artifact.is_expired else 30)
            job["artifacts_expire_at"] = format_time(artifact.created_at + retention)
            if not artifact.is_expired:
                job["artifacts_file"] = {"filename": "artifacts.zip", "size": len(artifact.archive)}
        return job
