"""HTTP for a hosting API: authentication, retries, rate limits, redirects, pagination and decoding."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from pytest_jev import __version__
from pytest_jev.hosting.errors import (
    ArtifactError,
    ArtifactExpiredError,
    AuthenticationError,
    ConfigurationError,
    HostingError,
    NotFoundError,
    OutageError,
    PermissionDeniedError,
    RateLimitError,
)

if TYPE_CHECKING:
    import httpx

MAX_ATTEMPTS = 3
MAX_REDIRECTS = 5
MAX_PAGES = 1000
MAX_RESPONSE_BYTES = 128 * 2**20
MAX_RATE_LIMIT_WAIT = 60.0  # seconds, in total for one request
READ_TIMEOUT = 20.0
RESPONSE_TIMEOUT = 300.0
POLL_INTERVAL = 10.0

type Parameters = Mapping[str, str | int]
type Sleep = Callable[[float], None]


class _Response(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_link: str | None


class _ErrorBody(Struct, frozen=True):
    message: str = ""
    error: str = ""
    error_description: str = ""


class Transport:
    """Sends the token in `environ[token_variable]` to URLs under `environ[url_variable]`, and to no other.

    The `permission` parameter of each method is what an error message says that the token needs.
    """

    def __init__(
        self,
        environ: Mapping[str, str],
        *,
        url_variable: str,
        token_variable: str,
        token_header: str = "authorization",
        headers: Mapping[str, str] | None = None,
        sleep: Sleep = time.sleep,
    ) -> None:
        import httpx

        self._token = environ.get(token_variable, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise ConfigurationError(
                f"{token_variable} is empty or contains whitespace or non-ASCII characters; set it to a token"
            )
        api_url = environ.get(url_variable, "").strip().rstrip("/")
        try:
            self._base_url = httpx.URL(api_url + "/")
        except httpx.InvalidURL:
            api_url = ""
        if not re.fullmatch(r"https?://[^/@?#\s]+(/[^?#\s]*)?", api_url):
            raise ConfigurationError(
                f"{url_variable} is not set to an http(s) URL without credentials or a query; "
                "set it to the base URL of the API"
            )
        self._url_variable, self._token_variable = url_variable, token_variable
        self._host = self._base_url.netloc.decode()
        credential = f"Bearer {self._token}" if token_header == "authorization" else self._token
        self._api_headers = {**(headers or {}), token_header: credential}
        self._sleep = sleep
        self._client: httpx.Client | None = None

    def get[T](self, path: str, reply_type: type[T], permission: str, params: Parameters | None = None) -> T:
        url = self._build_url(path, params)
        return self._decode(self._request("GET", url, permission), reply_type, url)

    def iter_items[T](
        self, path: str, page_type: type[list[T]], permission: str, params: Parameters | None = None
    ) -> Iterator[T]:
        for page in self.iter_pages(path, page_type, permission, params):
            yield from page

    def iter_pages[T](
        self, path: str, page_type: type[T], permission: str, params: Parameters | None = None
    ) -> Iterator[T]:
        """Follow `Link: rel="next"` to the last page. An incomplete listing is always an error."""
        url = self._build_url(path, {**(params or {}), "per_page": 100})
        visited: set[httpx.URL] = set()
        while url not in visited and len(visited) < MAX_PAGES:
            visited.add(url)
            response = self._request("GET", url, permission)
            yield self._decode(response, page_type, url)
            if response.next_link is None:
                return
            url = self._resolve_url(url, response.next_link, allow_external=False)
        raise HostingError(
            f"pagination of {path} on {self._host} repeats a page or exceeds {MAX_PAGES} pages; "
            "request a shorter period, or check the proxy in front of the API"
        )

    def send[T](
        self, method: str, path: str, reply_type: type[T], permission: str, payload: Struct | None = None
    ) -> T:
        url = self._build_url(path)
        content = None if payload is None else msgspec.json.encode(payload)
        return self._decode(self._request(method, url, permission, content), reply_type, url)

    def download(self, path: str, permission: str) -> bytes:
        """Return an artifact's bytes. A redirect to a storage host is followed without the token."""
        return self._request("GET", self._build_url(path), permission, is_download=True).body

    def wait_until(self, condition: Callable[[], bool], timeout: float, description: str) -> None:
        remaining = timeout
        while not condition():
            if remaining <= 0:
                raise HostingError(f"{description} did not finish in {timeout:g} s; re-run it when it has")
            self._sleep(min(POLL_INTERVAL, remaining))
            remaining -= POLL_INTERVAL

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _build_url(self, path: str, params: Parameters | None = None) -> httpx.URL:
        url = self._base_url.join(path.lstrip("/"))
        return url.copy_merge_params(params) if params else url

    def _is_api_url(self, url: httpx.URL) -> bool:
        base = self._base_url
        is_same_origin = (url.scheme, url.netloc, url.userinfo) == (base.scheme, base.netloc, b"")
        return is_same_origin and url.raw_path.startswith(base.raw_path)

    def _resolve_url(self, current: httpx.URL, reference: str, *, allow_external: bool) -> httpx.URL:
        import httpx

        try:
            url = current.join(reference)
        except httpx.InvalidURL, ValueError:
            raise HostingError(f"{self._host} returned an invalid Link or Location header") from None
        if self._is_api_url(url) or (allow_external and url.scheme in ("https", self._base_url.scheme)):
            return url
        target = self._sanitize(f"{url.scheme}://{url.netloc.decode()}{url.path}")
        raise HostingError(
            f"{self._host} referred to {target}, which is outside {self._url_variable} and was not "
            f"requested; set {self._url_variable} to the canonical URL of the API"
        )

    def _request(
        self,
        method: str,
        url: httpx.URL,
        permission: str,
        content: bytes | None = None,
        *,
        is_download: bool = False,
    ) -> _Response:
        operation = self._sanitize(f"{method} {url.path}")
        for _ in range(MAX_REDIRECTS + 1):
            response = self._send_with_retries(method, url, content, operation, is_download)
            location = response.headers.get("location")
            if 200 <= response.status < 300:
                return response
            if response.status not in (301, 302, 303, 307, 308) or not location:
                raise self._create_error(response, url, operation, permission, is_download)
            url = self._resolve_url(url, location, allow_external=is_download)
        raise HostingError(f"{operation} exceeded {MAX_REDIRECTS} redirects; check {self._url_variable}")

    def _send_with_retries(
        self, method: str, url: httpx.URL, content: bytes | None, operation: str, is_download: bool
    ) -> _Response:
        import httpx

        attempt, total_wait = 0, 0.0
        while True:
            attempt += 1
            try:
                response = self._send_once(method, url, content, operation, is_download)
            except httpx.HTTPError as error:
                cause = self._sanitize(f"{type(error).__name__}: {error}")
            else:
                if (delay := _get_rate_limit_delay(response)) is not None:
                    total_wait += delay
                    if attempt == MAX_ATTEMPTS or total_wait > MAX_RATE_LIMIT_WAIT:
                        raise RateLimitError(
                            f"{self._host} rate-limited {self._token_variable} on {operation} "
                            f"(HTTP {response.status}); retry in {delay:.0f} s"
                        )
                    self._sleep(delay)
                    continue
                if response.status < 500:
                    return response
                cause = f"HTTP {response.status}"
            # A failed POST may have taken effect, so repeating it could create a second comment.
            if attempt == MAX_ATTEMPTS or method == "POST":
                raise OutageError(
                    f"{self._sanitize(url.netloc.decode())} is unavailable: {operation} failed on attempt "
                    f"{attempt} ({cause}); retry later, or check {self._url_variable}"
                )
            self._sleep(0.5 * attempt)

    def _send_once(
        self, method: str, url: httpx.URL, content: bytes | None, operation: str, is_download: bool
    ) -> _Response:
        import httpx

        if self._client is None:
            user_agent = f"pytest-jev-checks/{__version__}"
            self._client = httpx.Client(headers={"user-agent": user_agent}, timeout=READ_TIMEOUT)
        headers = dict(self._api_headers) if self._is_api_url(url) else {}
        if content is not None:
            headers["content-type"] = "application/json"
        deadline = time.monotonic() + RESPONSE_TIMEOUT
        with self._client.stream(method, url, headers=headers, content=content) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_RESPONSE_BYTES:
                    error_type = ArtifactError if is_download else HostingError
                    raise error_type(f"the response to {operation} exceeds {MAX_RESPONSE_BYTES:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout(f"the response took more than {RESPONSE_TIMEOUT:g} s")
        next_link = response.links.get("next", {}).get("url")
        return _Response(response.status_code, response.headers, bytes(body), next_link)

    def _create_error(
        self, response: _Response, url: httpx.URL, operation: str, permission: str, is_download: bool
    ) -> HostingError:
        status, variable = response.status, self._token_variable
        detail = self._sanitize(_get_error_message(response))
        summary = f"{operation} on {self._host} returned HTTP {status}" + (f" ({detail})" if detail else "")
        if is_download and status in (404, 410):
            return ArtifactExpiredError(
                f"{summary}: the artifact has expired or was deleted; "
                "fetch artifacts more often, or increase their retention period"
            )
        if not self._is_api_url(url):
            return ArtifactError(f"the storage host for {operation} returned HTTP {status}; retry later")
        if status == 401:
            return AuthenticationError(f"{summary}; {variable} is invalid or has expired, so replace it")
        if status == 403:
            return PermissionDeniedError(f"{summary}; {variable} needs {permission}")
        if status == 404:
            return NotFoundError(f"{summary}; check that it exists and that {variable} has {permission}")
        return HostingError(summary)

    def _decode[T](self, response: _Response, reply_type: type[T], url: httpx.URL) -> T:
        try:
            return msgspec.json.decode(response.body or b"{}", type=reply_type)
        except (ValueError, RecursionError) as error:
            raise HostingError(
                f"{self._host} returned an invalid response for {self._sanitize(url.path)} "
                f"({self._sanitize(str(error))}); check {self._url_variable}"
            ) from None

    def _sanitize(self, text: str) -> str:
        """Return `text` from a server as one short printable line without the token."""
        redacted = text.replace(self._token, "[token]")[:300]
        return "".join(character if character.isprintable() else " " for character in redacted)


def _get_error_message(response: _Response) -> str:
    try:
        body = msgspec.json.decode(response.body, type=_ErrorBody)
    except ValueError, RecursionError:
        return ""
    return body.message or body.error_description or body.error


def _get_rate_limit_delay(response: _Response) -> float | None:
    """Return the seconds to wait before retrying, or None if `response` does not report a rate limit."""
    if response.status not in (403, 429):
        return None
    headers = response.headers
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return float(retry_after)
    for prefix in ("x-ratelimit", "ratelimit"):
        reset_time = headers.get(f"{prefix}-reset", "")
        if headers.get(f"{prefix}-remaining") == "0" and reset_time.isdecimal():
            return max(1.0, float(reset_time) - time.time())
    is_rate_limit = response.status == 429 or "rate limit" in _get_error_message(response).lower()
    return 60.0 if is_rate_limit else None
