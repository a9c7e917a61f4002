"""HTTP with retries inside one deadline. The only module that imports httpx."""

import json
import math
import os
import random
import ssl
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from queue import Empty, SimpleQueue
from urllib.parse import urlsplit

from msgspec import Struct, field

from pytest_jev.core.serialization import JsonValue
from pytest_jev.engines.api_errors import ApiError, ErrorKind, parse_error

# httpx loads its own command line whenever click and rich are installed, which doubles its import time.
_is_blocked = sys.modules.setdefault("httpx._main", None) is None  # type: ignore[arg-type]
import httpx  # noqa: E402

if _is_blocked:
    del sys.modules["httpx._main"]

FIRST_DELAY = 0.25
MAX_DELAY = 5.0
MAX_FAULTS = 6  # attempts that end in an error other than 429, which is retried until the deadline
MAX_RESPONSE_BYTES = 16 * 2**20
MAX_IDLE_SECONDS = 30.0  # after which a sender closes its connection and ends


class ConfigurationError(Exception):
    """The certificate or proxy settings prevent every request. The message names the cause and the fix."""


class Response(Struct, frozen=True):
    status: int = 0  # 0 if no response arrived
    headers: Mapping[str, str] = field(default_factory=dict)
    body: JsonValue = None  # None if the content is not JSON
    error: ApiError | None = None
    fault: str = ""
    misconfigured: bool = False  # `fault` is a ConfigurationError's message

    @property
    def is_retryable(self) -> bool:
        """Whether another attempt may succeed."""
        if self.error is None:
            return self.status == 0 and not self.misconfigured
        temporary_budget = self.status == 402 and "retry-after" in self.headers  # OpenRouter's
        return self.error.kind is ErrorKind.TRANSIENT or temporary_budget


_STOPPED = Response(fault="the run was stopped")

type _Attempt = tuple[bytes, float, SimpleQueue[Response]]  # the body, the deadline and where to respond
type _AttemptQueue = SimpleQueue[_Attempt | None]  # the input of one sender thread; None ends it


class RateLimiter:
    """Spaces all threads' requests after a 429, and converges just above the rate that the server accepts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._interval = self._next_slot = self._throttled_at = 0.0
        self._success_times: deque[float] = deque(maxlen=64)
        self.success_count = 0

    def reserve_slot(self) -> float:
        """Reserve the next slot, and return the seconds until it."""
        with self._lock:
            now = time.monotonic()
            start = max(now, self._next_slot)
            self._next_slot = start + self._interval
            return start - now

    def record_response(self, status: int, sent_at: float) -> None:
        with self._lock:
            if status == 200:
                self.success_count += 1
                self._success_times.append(time.monotonic())
                self._interval *= 0.995
            elif status == 429 and sent_at >= self._throttled_at:  # a burst of 429s counts once
                self._throttled_at = time.monotonic()
                # Bounded by the recent rate of successes, or a full window would throttle permanently.
                times = self._success_times
                accepted_interval = (self._throttled_at - times[0]) / len(times) if times else 0.0
                self._interval = min(max(min(self._interval * 1.1, accepted_interval * 0.85), 0.02), 0.5)


class _IgnoredCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Do nothing: no request sends cookies, and parsing them takes a seventh of a request's CPU time."""


class _Client(httpx.Client):
    cookies = _IgnoredCookies()  # type: ignore[override]


class Transport:
    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._url, self._headers, self._timeout = url, headers, timeout
        # Loading the certificates is most of a client's cost: do it once, and not at all for plain HTTP.
        self._verify = _create_ssl_context() if urlsplit(url).scheme == "https" else _create_empty_context()
        # A thread and a client per request in flight: a shared pool spends most of its time on its lock.
        self._idle_senders: list[_AttemptQueue] = []
        self._awaited: set[SimpleQueue[Response]] = set()
        self._rate_limiter = RateLimiter()
        self._closed = threading.Event()

    def post(self, body: bytes) -> tuple[Response, int]:
        """Return the last response and the number of attempts."""
        self._closed.wait(self._rate_limiter.reserve_slot())
        deadline = time.monotonic() + self._timeout
        attempt_count = fault_count = retry_count = 0
        success_count = self._rate_limiter.success_count
        while True:
            sent_at = time.monotonic()
            response = self._run_attempt(body, deadline)
            self._rate_limiter.record_response(response.status, sent_at)
            attempt_count += 1
            fault_count += response.status != 429
            if not response.is_retryable or fault_count >= MAX_FAULTS:
                return response, attempt_count
            if response.status == 429 and self._rate_limiter.success_count > success_count:
                # Other requests succeed, so this is a rate limit and not an outage.
                success_count, retry_count = self._rate_limiter.success_count, 0
                deadline = time.monotonic() + self._timeout
            if not (
                self._wait_within_deadline(_compute_delay(response, retry_count), deadline)
                and self._wait_within_deadline(self._rate_limiter.reserve_slot(), deadline)
            ):
                return response, attempt_count
            retry_count += 1

    def close(self) -> None:
        self._closed.set()
        for responses in self._awaited.copy():
            responses.put(_STOPPED)
        for attempts in self._idle_senders.copy():
            attempts.put(None)

    def _wait_within_deadline(self, seconds: float, deadline: float) -> bool:
        return time.monotonic() + seconds < deadline and not self._closed.wait(seconds)

    def _run_attempt(self, body: bytes, deadline: float) -> Response:
        # httpx's timeouts are per read, so a slow stream outlasts them. A sender thread can be abandoned.
        responses: SimpleQueue[Response] = SimpleQueue()
        self._awaited.add(responses)
        try:
            if self._closed.is_set():
                return _STOPPED
            self._acquire_sender().put((body, deadline, responses))
            return responses.get(timeout=max(deadline - time.monotonic(), 0))
        except Empty:
            return Response(fault=f"no answer within {self._timeout:g} s")
        finally:
            self._awaited.remove(responses)

    def _acquire_sender(self) -> _AttemptQueue:
        try:
            return self._idle_senders.pop()
        except IndexError:
            attempts: _AttemptQueue = SimpleQueue()
            threading.Thread(target=self._run_sender, args=(attempts,), daemon=True).start()
            return attempts

    def _run_sender(self, attempts: _AttemptQueue) -> None:
        """Send `attempts` on one connection, until one gets no response or the sender is idle."""
        with ExitStack() as stack:
            get_client = cache(lambda: stack.enter_context(self._create_client()))
            while attempt := self._wait_for_attempt(attempts):
                body, deadline, responses = attempt
                response = self._send_body(get_client, body, deadline)
                if response.status:
                    self._idle_senders.append(attempts)
                responses.put(response)
                if not response.status or self._closed.is_set():
                    return

    def _wait_for_attempt(self, attempts: _AttemptQueue) -> _Attempt | None:
        while True:
            with suppress(Empty):
                return attempts.get(timeout=MAX_IDLE_SECONDS)
            with suppress(ValueError):  # another thread has just acquired this sender
                self._idle_senders.remove(attempts)
                return None

    def _send_body(self, get_client: Callable[[], httpx.Client], body: bytes, deadline: float) -> Response:
        try:
            client, timeout = get_client(), httpx.Timeout(max(deadline - time.monotonic(), 0) + 1).as_dict()
            request = httpx.Request(
                "POST",
                self._parsed_url,
                headers=client.headers,
                content=body,
                extensions={"timeout": timeout},
            )
            with closing(client.send(request, stream=True)) as response:
                received = bytearray()
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > MAX_RESPONSE_BYTES or time.monotonic() > deadline:
                        raise httpx.ReadError("the reply did not end")
        except httpx.InvalidURL:
            return Response(fault="the base URL is invalid; correct its host and port", misconfigured=True)
        except ConfigurationError as error:
            return Response(fault=str(error), misconfigured=True)
        except (httpx.HTTPError, OSError, ValueError) as error:
            if message := _describe_permanent_error(error, urlsplit(self._url).hostname or ""):
                return Response(fault=message, misconfigured=True)
            return Response(fault=f"{type(error).__name__}: {error}")
        return _parse_response(response.status_code, dict(response.headers.items()), bytes(received))

    @cached_property
    def _parsed_url(self) -> httpx.URL:
        return httpx.URL(self._url)

    def _create_client(self) -> httpx.Client:
        try:
            return _Client(headers=self._headers, verify=self._verify)
        except (httpx.InvalidURL, ImportError, ValueError, OSError) as error:
            raise ConfigurationError(_describe_proxy_error(error)) from None


def _parse_response(status: int, headers: Mapping[str, str], content: bytes) -> Response:
    try:
        body = json.loads(content)
    except ValueError, RecursionError:
        body = None
    error = parse_error(status, body, content)
    return Response(error.status if error else status, headers, body, error)


def _create_ssl_context() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        names = [name for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE") if os.environ.get(name)]
        settings = ", ".join(f"{name}={os.environ[name]}" for name in names) or "the certifi package"
        raise ConfigurationError(
            f"cannot load the TLS certificates from {settings} ({error.strerror}); "
            "set SSL_CERT_FILE to an existing PEM file, or unset it"
        ) from None


def _describe_proxy_error(error: Exception) -> str:
    """Name the variable that httpx rejected. `error` is not quoted, since it may contain a password."""
    variables = {
        name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY") and value
    }
    if isinstance(error, ImportError):
        return (
            'a SOCKS proxy is set in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY; run `pip install "httpx[socks]"`'
        )
    for name, value in variables.items() if isinstance(error, httpx.InvalidURL) else ():
        for entry in value.split(",") if name.upper() == "NO_PROXY" else ():
            if entry.count(":") > 1 and "://" not in entry and ("/" in entry or "[" in entry):
                return (
                    f'{name} lists "{entry.strip()}", and httpx cannot parse an IPv6 block or brackets; '
                    f"remove that entry from {name}, or list single addresses such as ::1"
                )
    return (
        f"the proxy settings in {', '.join(sorted(variables)) or 'the system configuration'} are invalid; "
        "write a proxy as http://HOST:PORT, and NO_PROXY as comma-separated host names"
    )


def _describe_permanent_error(error: BaseException, host: str) -> str:
    """Return the cause and the fix for a connection error that no retry can resolve, or else ""."""
    if isinstance(error, httpx.ProxyError) and str(error).startswith("407"):
        return "the proxy requires authentication (HTTP 407); correct the credentials in HTTPS_PROXY"
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"the TLS certificate of {host} failed verification ({cause.verify_message}); for a private "
            "certificate authority, set SSL_CERT_FILE to its PEM file; otherwise check the base URL"
        )
    is_connecting = isinstance(error, httpx.ConnectError)
    if is_connecting and getattr(cause, "reason", "") in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return f"{host} did not answer with TLS; correct the port, or start the base URL with http://"
    return ""


def _compute_delay(response: Response, retry_count: int) -> float:
    delay: float = min(FIRST_DELAY * 2 ** min(retry_count, 8), MAX_DELAY) * random.uniform(0.75, 1)
    requested_delay = parse_retry_after(response.headers)
    if requested_delay is None:
        return delay
    return max(requested_delay, delay) if retry_count else requested_delay


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the delay in seconds that `headers` request, or None without a valid number or date."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        if name not in headers:
            continue
        try:
            seconds = float(headers[name]) / scale
        except ValueError:
            try:
                seconds = max(0.0, parsedate_to_datetime(headers[name]).timestamp() - time.time())
            except ValueError:
                continue
        if 0 <= seconds < math.inf:
            return seconds
    return None


def _create_empty_context() -> ssl.SSLContext:
    """Return a context without certificates, for plain HTTP."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
