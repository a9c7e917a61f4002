"""The state and the HTTP handling that the loopback GitHub and GitLab servers share.

A test acts as the people and the CI runner by calling methods, and the product uses HTTP.
"""

import hashlib
import io
import itertools
import json
import re
import threading
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

REPOSITORY_ID = 7
FORK_ID = 8


@dataclass
class Account:
    id: int
    login: str
    role: str | None  # "admin", "write", "read", or None for a non-member
    is_bot: bool = False


@dataclass
class CommitState:
    sha: str
    message: str
    authored_at: datetime
    pushed_at: datetime


@dataclass
class CommentState:
    id: int
    number: int
    author: Account | None
    body: str
    created_at: datetime
    updated_at: datetime


@dataclass
class ReviewState:
    id: int
    author: Account
    state: str
    sha: str
    created_at: datetime


@dataclass
class PullRequestState:
    number: int
    title: str
    description: str | None
    author: Account
    head_branch: str
    base_branch: str
    is_fork: bool
    updated_at: datetime
    commits: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    is_open: bool = True
    merged_at: datetime | None = None
    merged_sha: str | None = None
    merge_method: str | None = None

    @property
    def head_sha(self):
        return self.commits[-1].sha

    @property
    def head_repository_id(self):
        return FORK_ID if self.is_fork else REPOSITORY_ID


@dataclass
class RunState:
    """A workflow run on GitHub, or a pipeline with one job on GitLab."""

    id: int
    pull_request: PullRequestState
    sha: str
    name: str
    created_at: datetime
    pending_poll_count: int = 0  # how many more status requests find it running
    rerun_count: int = 0


@dataclass
class ArtifactState:
    id: int
    run: RunState
    name: str
    archive: bytes
    created_at: datetime
    is_expired: bool = False


@dataclass
class Response:
    status: int = 200
    body: object = b""  # bytes are sent unchanged, anything else as JSON
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # names in lower case
    body: object
    route: str | None = None  # the matching path template
    response: Response | None = None


def create_archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def route(method, template):
    """Register a method as the handler of a path template. It gets the request and the path's parameters."""

    def register(handler):
        handler.route = (method, template)
        return handler

    return register


class LoopbackServer(ThreadingHTTPServer):
    """Records every request in `requests`, and calls `create_response` for each."""

    daemon_threads = True

    def __init__(self, create_response):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.create_response = create_response
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        url = urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(content) if content else None
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        with self.server.lock:
            self.server.requests.append(request)
            response = request.response = self.server.create_response(request)
        is_json = not isinstance(response.body, bytes)
        content = json.dumps(response.body).encode() if is_json else response.body
        self.send_response(response.status)
        self.send_header("content-type", "application/json" if is_json else "application/octet-stream")
        self.send_header("content-length", str(len(content)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = handle_request

    def log_message(self, *args):
        pass


class HostingServer(LoopbackServer):
    """One repository. Accounts: `author`, `reviewer`, `maintainer`, `reader`, `outsider` and `bot`."""

    api_prefix = ""
    token = "hosting-test-token"
    check_name: str
    bot_login: str
    own_login: str

    def __init__(self):
        super().__init__(self._dispatch)
        self.api_url = self.origin + self.api_prefix
        self.storage = LoopbackServer(self._serve_archive)  # another origin, as for real downloads
        self.max_page_size = 100
        self.is_read_only = False
        self.queued_responses = []  # sent instead of the next responses; None lets a request through
        self.pull_requests, self.comments, self.runs, self.artifacts, self.accounts = {}, {}, {}, {}, {}
        self._ids = itertools.count(101)
        self._time = datetime.now(UTC).replace(microsecond=0)
        self.author = self.add_account("author", "write")
        self.reviewer = self.add_account("reviewer", "write")
        self.maintainer = self.add_account("maintainer", "admin")
        self.reader = self.add_account("reader", "read")
        self.outsider = self.add_account("outsider", None)
        self.bot = self.add_account(self.bot_login, "write", is_bot=True)
        self.own_account = self.add_account(self.own_login, "write", is_bot=True)

    def stop(self):
        self.storage.stop()
        super().stop()

    def advance_clock(self):
        """Return a time one second after the previous event."""
        self._time += timedelta(seconds=1)
        return self._time

    def add_account(self, login, role, is_bot=False):
        self.accounts[login] = Account(next(self._ids), login, role, is_bot)
        return self.accounts[login]

    def open_pull_request(
        self,
        title="Add a feature",
        description="",
        *,
        author=None,
        head_sha=None,
        head_branch=None,
        base_branch="main",
        is_fork=False,
    ):
        number = len(self.pull_requests) + 1
        author, head_branch = author or self.author, head_branch or f"feature-{number}"
        pull_request = self.pull_requests[number] = PullRequestState(
            number, title, description, author, head_branch, base_branch, is_fork, self._time
        )
        self.push_commit(pull_request, head_sha, title)
        return pull_request

    def push_commit(self, pull_request, sha=None, message="Update", authored_at=None):
        time = pull_request.updated_at = self.advance_clock()
        sha = sha or hashlib.sha1(str(next(self._ids)).encode()).hexdigest()
        pull_request.commits.append(CommitState(sha, message, authored_at or time, time))
        return sha

    def add_comment(self, pull_request, author, body):
        time = pull_request.updated_at = self.advance_clock()
        comment = CommentState(next(self._ids), pull_request.number, author, body, time, time)
        self.comments[comment.id] = comment
        return comment

    def edit_comment(self, comment, body):
        comment.body = body
        comment.updated_at = self.pull_requests[comment.number].updated_at = self.advance_clock()
        return comment

    def delete_comment(self, comment):
        del self.comments[comment.id]

    def list_comments(self, pull_request):
        return [comment for comment in self.comments.values() if comment.number == pull_request.number]

    def add_review(self, pull_request, author, state="APPROVED"):
        """`state` is APPROVED, CHANGES_REQUESTED, DISMISSED or COMMENTED."""
        review = ReviewState(next(self._ids), author, state, pull_request.head_sha, self.advance_clock())
        pull_request.reviews.append(review)
        return review

    def close_pull_request(self, pull_request):
        pull_request.is_open = False
        pull_request.updated_at = self.advance_clock()

    def merge_pull_request(self, pull_request, merged_sha, method="squash"):
        """`method` is merge, squash or rebase. GitLab rebases the head itself, so push `merged_sha` first."""
        self.close_pull_request(pull_request)
        pull_request.merged_at = pull_request.updated_at
        pull_request.merged_sha, pull_request.merge_method = merged_sha, method

    def add_run(self, pull_request, name=None, pending_poll_count=0):
        name, time = name or self.check_name, self.advance_clock()
        run = RunState(next(self._ids), pull_request, pull_request.head_sha, name, time, pending_poll_count)
        self.runs[run.id] = run
        return run

    def add_artifact(self, run, files, name="jev-log-1"):
        """`files` maps paths to contents. GitLab ignores `name`, and keeps one artifact for each run."""
        artifact = ArtifactState(next(self._ids), run, name, create_archive(files), self.advance_clock())
        self.artifacts[artifact.id] = artifact
        return artifact

    def _dispatch(self, request):
        if self.queued_responses and (response := self.queued_responses.pop(0)):
            return response
        for handler in vars(type(self)).values():
            method, template = getattr(handler, "route", (None, ""))
            pattern = self.api_prefix + re.sub(r"\{\w+\}", "([^/]+)", template)
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                request.route = template
                return self._authorize(request) or self._call_handler(handler, request, match.groups())
        return Response(404, {"message": "Not Found"})

    def _call_handler(self, handler, request, arguments):
        try:
            return handler(self, request, *(int(each) if each.isdecimal() else each for each in arguments))
        except KeyError:
            return Response(404, {"message": "Not Found"})

    def _authorize(self, request):
        """Return an error response, or None if the request may proceed."""
        raise NotImplementedError

    def _paginate(self, request, items, key=None):
        size = min(int(request.query.get("per_page", 20)), self.max_page_size)
        page = int(request.query.get("page", 1))
        headers = {}
        if page * size < len(items):
            query = urlencode({**request.query, "page": page + 1})
            headers["link"] = f'<{self.origin}{request.path}?{query}>; rel="next"'
        selected = items[(page - 1) * size : page * size]
        return Response(200, {"total_count": len(items), key: selected} if key else selected, headers)

    def _poll_run(self, run):
        run.pending_poll_count = max(0, run.pending_poll_count - 1)
        return run

    def _redirect_to_storage(self, artifact):
        return Response(302, headers={"location": f"{self.storage.origin}/{artifact.id}?signature=temporary"})

    def _serve_archive(self, request):
        return Response(200, self.artifacts[int(request.path[1:])].archive)
