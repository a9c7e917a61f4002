"""Creates the engine that a thresholds file names. There is no fallback to another engine."""

import importlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_jev.core.thresholds import Thresholds
from pytest_jev.engines.http import ROUTES, HttpEngine
from pytest_jev.engines.protocol import Engine
from pytest_jev.settings import FAKE_ENGINE
from pytest_jev.storage.cache import Cache

_CLIENT_MODULES = ("pytest_jev.engines.transport", "httpcore")  # httpx imports the latter on first use
_HOSTING_TOKENS = ("GITHUB_TOKEN", "JEV_GITLAB_TOKEN", "CI_JOB_TOKEN")


def create_engine(
    thresholds: Thresholds, head_directory: Path = Path(), state_cache: Cache | None = None
) -> Engine:
    """Create the engine. Only the embedded one uses `head_directory` and `state_cache`."""
    if thresholds.engine == "local":
        from pytest_jev.engines.local.engine import DEFAULT_MODEL, LocalEngine

        return LocalEngine(thresholds.model or DEFAULT_MODEL, head_directory, state_cache)
    if thresholds.engine == "chat":
        from pytest_jev.engines.chat import ChatEngine

        return ChatEngine(thresholds, os.environ)
    if thresholds.engine == FAKE_ENGINE:
        from pytest_jev.engines.fake import FakeEngine

        return FakeEngine(thresholds.fake_answers)
    return HttpEngine(thresholds, os.environ)


@contextmanager
def preload_engine(thresholds: Thresholds) -> Iterator[None]:
    """Import a hosted engine's HTTP client in a thread, while the block waits for subprocesses."""
    names = _CLIENT_MODULES if thresholds.engine in ROUTES else ()
    thread = threading.Thread(target=lambda: list(map(importlib.import_module, names)))
    thread.start()
    try:
        yield
    finally:
        thread.join()


def resolve_model_pin(thresholds: Thresholds) -> str:
    """Return the model's full name, so that an explicit default does not count as a change of model."""
    return create_engine(thresholds).model


def list_api_keys() -> list[str]:
    """Return the API keys and hosting tokens in the environment, for masking."""
    names = [*(f"{route.prefix}_API_KEY" for route in ROUTES.values()), *_HOSTING_TOKENS]
    values = (os.environ.get(name, "").strip() for name in names)
    return [key for key in values if len(key) > 7]
