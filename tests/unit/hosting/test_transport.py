"""API failures get a specific error, and the token reaches only the configured URL."""

import time
import traceback

import pytest
from support.hosting_fixtures import only_github
from support.hosting_server import Response

from pytest_jev.hosting import errors, transport
from pytest_jev.hosting.factory import create_client


@pytest.mark.parametrize(
    ("status", "error_type", "message", "request_count"),
    [
        (401, errors.AuthenticationError, "_TOKEN is invalid or has expired", 1),
        (403, errors.PermissionDeniedError, "_TOKEN needs .*read", 1),
        (404, errors.NotFoundError, "check that it exists", 1),
        (422, errors.HostingError, r"HTTP 422 \(echo \[token\] ::error::x\)", 1),
        (429, errors.RateLimitError, "retry in 60 s", 2),
        (503, errors.OutageError, r"unavailable.*attempt 3 \(HTTP 503\)", 3),
        (200, errors.HostingError, "invalid response.*missing required field", 1),
    ],
)
def test_status_maps_to_error_without_token(
    hosting_server, hosting_client, status, error_type, message, request_count
):
    body = {"message": f"echo {hosting_server.token}\n::error::x"}
    hosting_server.queued_responses = [Response(status, body)] * 5
    with pytest.raises(error_type, match=message) as caught:
        hosting_client.get_pull_request(1)
    assert hosting_server.token not in "".join(traceback.format_exception(caught.value))
    assert len(hosting_server.requests) == request_count


def test_missing_write_permission_is_named(hosting_server, hosting_client):
    hosting_server.is_read_only = True
    with pytest.raises(errors.PermissionDeniedError, match=r"pull-requests: write|the api scope"):
        hosting_client.create_comment(hosting_server.open_pull_request().number, "text")


@only_github
@pytest.mark.parametrize(
    ("response", "delay"),
    [
        (Response(429, headers={"retry-after": "7"}), 7),
        (Response(403, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}), 1),
        (Response(403, {"message": "You have exceeded a secondary rate limit"}), 60),
        (Response(502, b"<html>"), 0.5),
    ],
)
def test_transient_failure_is_retried(hosting_server, hosting_client, sleep_durations, response, delay):
    hosting_server.open_pull_request("Title")
    hosting_server.queued_responses = [response]
    assert hosting_client.get_pull_request(1).title == "Title"
    assert sleep_durations == [delay]


@only_github
def test_long_rate_limit_fails_without_waiting(hosting_server, hosting_client, sleep_durations):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 1850)}
    hosting_server.queued_responses = [Response(403, headers=headers)]
    with pytest.raises(errors.RateLimitError, match=r"retry in 18\d\d s"):
        hosting_client.get_pull_request(1)
    assert sleep_durations == []


@only_github
def test_failed_post_is_not_repeated(hosting_server, hosting_client):
    hosting_server.queued_responses = [Response(502)]
    with pytest.raises(errors.OutageError):
        hosting_client.create_comment(hosting_server.open_pull_request().number, "text")
    assert len(hosting_server.requests) == 1


@only_github
def test_truncated_response_is_an_outage(hosting_server, hosting_client):
    hosting_server.queued_responses = [Response(200, b"", {"transfer-encoding": "chunked"})] * 3
    with pytest.raises(errors.OutageError, match="RemoteProtocolError"):
        hosting_client.get_pull_request(1)


@pytest.mark.parametrize("header", ["link", "location"])
@pytest.mark.parametrize("target", ["{storage}{prefix}/x", "{origin}/x", "{api}-other/x", "{api}/../../x"])
def test_reference_outside_api_url_is_not_requested(hosting_server, hosting_client, header, target):
    server = hosting_server
    url = target.format(
        storage=server.storage.origin, prefix=server.api_prefix, origin=server.origin, api=server.api_url
    )
    link = Response(200, [], {"link": f'<{url}>; rel="next"'})
    server.queued_responses = [link if header == "link" else Response(302, headers={"location": url})]
    with pytest.raises(errors.HostingError, match=r"outside \w+_URL"):
        hosting_client.list_comments(1)
    assert (len(server.requests), server.storage.requests) == (1, [])


@only_github
def test_redirect_within_api_is_followed(hosting_server, hosting_client):
    hosting_server.open_pull_request("Title")
    location = f"{hosting_server.api_url}/repos/acme/shop/pulls/1"
    hosting_server.queued_responses = [Response(301, headers={"location": location})]
    assert hosting_client.get_pull_request(2).title == "Title"


@only_github
@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response(200, [], {"link": '<?page=2>; rel="next"'}), "repeats a page"),
        (Response(302, headers={"location": "?page=2"}), "exceeded 5 redirects"),
        (Response(200, b" " * 101), "exceeds 100 bytes"),
    ],
)
def test_unbounded_response_is_refused(hosting_server, hosting_client, monkeypatch, response, message):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 100)
    hosting_server.queued_responses = [response] * 10
    with pytest.raises(errors.HostingError, match=message):
        hosting_client.list_comments(1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GITHUB_TOKEN", "secret\nvalue"),
        ("GITHUB_API_URL", "127.0.0.1"),
        ("GITHUB_API_URL", "http://user:secret@127.0.0.1"),
        ("GITHUB_API_URL", "http://127.0.0.1:port"),
        ("GITHUB_REPOSITORY", "acme/.."),
    ],
)
def test_invalid_variable_is_named(name, value):
    environ = {
        "GITHUB_TOKEN": "secret",
        "GITHUB_API_URL": "http://127.0.0.1",
        "GITHUB_REPOSITORY": "acme/shop",
    }
    with pytest.raises(errors.ConfigurationError, match=name) as caught:
        create_client(environ | {name: value})
    assert "secret" not in str(caught.value)
