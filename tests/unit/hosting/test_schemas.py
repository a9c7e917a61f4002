"""The clients' requests and the loopback servers' replies conform to the vendors' OpenAPI documents."""

import json
import re
from contextlib import closing, suppress
from datetime import UTC, datetime

import jsonschema
import yaml
from support.github_server import GitHubServer
from support.hosting_server import Request, Response
from support.vendor_schemas import get_schema_path

from pytest_jev.hosting.comments import upsert_comment
from pytest_jev.hosting.errors import ArtifactExpiredError
from pytest_jev.hosting.factory import create_client
from pytest_jev.hosting.protocol import User

EPOCH = datetime(2020, 1, 1, tzinfo=UTC)


class ApiDocument:
    def __init__(self, document, path_prefix, is_always_nullable):
        self.document = document
        self.is_always_nullable = is_always_nullable
        self.path_prefix = path_prefix
        self.paths = {erase_parameter_names(path): item for path, item in document["paths"].items()}

    def resolve(self, node):
        while "$ref" in node:
            keys, node = node["$ref"].split("/")[1:], self.document
            for key in keys:
                node = node[key]
        return node

    def convert_schema(self, schema):
        """Convert OpenAPI 3.0 to JSON Schema, forbidding undeclared properties to catch misspellings."""
        result = dict(self.resolve(schema))
        if "properties" in result:
            result["properties"] = {name: self.convert_schema(s) for name, s in result["properties"].items()}
            result.setdefault("additionalProperties", False)
        if "items" in result:
            result["items"] = self.convert_schema(result["items"])
        for keyword in ("oneOf", "anyOf", "allOf"):
            if keyword in result:
                result[keyword] = list(map(self.convert_schema, result[keyword]))
        is_nullable = self.is_always_nullable or result.get("nullable")
        return {"if": {"type": "null"}, "else": result} if is_nullable else result

    def find_errors(self, value, schema):
        validator = jsonschema.Draft7Validator(self.convert_schema(schema))
        return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]

    def validate_exchange(self, request):
        """Return the violations in `request` and its response."""
        operation = self.paths[erase_parameter_names(self.path_prefix + request.route)][
            request.method.lower()
        ]
        parameters = map(self.resolve, operation.get("parameters", []))
        query_schemas = {item["name"]: item["schema"] for item in parameters if item["in"] == "query"}
        query = {
            name: int(text) if name in ("page", "per_page") else text for name, text in request.query.items()
        }
        errors = self.find_errors(query, {"properties": query_schemas})
        if request.body is not None:
            errors += self.find_errors(request.body, get_json_schema(self.resolve(operation["requestBody"])))
        responses = {str(status): self.resolve(item) for status, item in operation["responses"].items()}
        status = str(request.response.status)
        if status == "302" and self.path_prefix:
            return errors  # GitLab redirects only with object storage, and its document omits that
        if status not in responses:
            errors.append(f"undocumented status {status}")
        elif "content" in responses[status]:
            errors += self.find_errors(request.response.body, get_json_schema(responses[status]))
        return [f"{request.method} {request.route}: {error}" for error in errors]


def erase_parameter_names(path):
    return re.sub(r"\{\w+\}", "{}", path)


def get_json_schema(node):
    return node["content"]["application/json"]["schema"]


def load_document(server):
    is_github = isinstance(server, GitHubServer)
    name = "api.github.com.json" if is_github else "openapi_v3.yaml"
    path = get_schema_path(name)
    if is_github:
        return ApiDocument(json.loads(path.read_bytes()), "", is_always_nullable=False)
    # GitLab generates its document from annotations that mark no field as nullable, type some arrays as
    # their element, and default to `string`. These corrections follow its API reference.
    document = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    schemas = document["components"]["schemas"]
    schemas["APIEntitiesMember"]["properties"]["access_level"] = {"type": "integer"}
    approvals = schemas["APIEntitiesMergeRequestApprovals"]["properties"]
    if "$ref" in approvals["approved_by"]:
        approvals["approved_by"] = {"type": "array", "items": approvals["approved_by"]}
    return ApiDocument(document, server.api_prefix, is_always_nullable=True)


def call_every_endpoint(server, environ, tmp_path):
    server.max_page_size = 1
    state = server.open_pull_request(author=server.outsider, is_fork=True)
    server.add_comment(state, server.reviewer, "text")
    server.add_review(state, server.reviewer)
    server.add_artifact(server.add_run(state), {}).is_expired = True
    run = server.add_run(state, pending_poll_count=1)
    server.add_artifact(run, {})
    server.merge_pull_request(server.open_pull_request(description="text"), "a" * 40)
    if isinstance(server, GitHubServer):
        environ |= server.write_event(tmp_path / "event.json", "workflow_run", run)
    with closing(create_client(environ, sleep=lambda seconds: None)) as client:
        reviewer = User(server.reviewer.id, server.reviewer.login)
        client.find_current_pull_request()
        client.rerun_check(client.get_pull_request(1), server.check_name)
        upsert_comment(client, 1, "first")
        upsert_comment(client, 1, "second")
        client.is_bot(reviewer)
        client.has_write_access(reviewer)
        client.list_approvers(1, state.head_sha)
        client.list_commits(1)
        client.list_triggering_artifacts("jev")
        client.list_check_artifacts(client.get_pull_request(1), "jev")
        list(client.iter_merged_pull_requests("main"))
        list(client.iter_repository_comments(EPOCH))
        for artifact in client.iter_artifacts("jev", EPOCH):
            with suppress(ArtifactExpiredError):
                client.download_artifact(artifact)
    server.own_account = server.maintainer
    with closing(create_client(environ)) as client:
        client.get_own_login()


def test_every_endpoint_conforms_to_vendor_schema(hosting_server, tmp_path):
    server = hosting_server
    document = load_document(server)
    call_every_endpoint(server, server.get_environment(), tmp_path)
    routes = {handler.route for handler in vars(type(server)).values() if hasattr(handler, "route")}
    assert {(request.method, request.route) for request in server.requests} == routes
    assert (
        sorted({error for request in server.requests for error in document.validate_exchange(request)}) == []
    )

    # The validation detects an undeclared parameter, a wrong type and an undeclared property.
    body = next(
        request.response.body
        for request in server.requests
        if request.route == "/user" and request.response.status == 200
    )
    for query, fields in [({"x": "1"}, {}), ({}, {"id": "1"}), ({}, {"undeclared": 1})]:
        request = Request("GET", "", query, {}, None, "/user", Response(200, body | fields))
        assert len(document.validate_exchange(request)) == 1
