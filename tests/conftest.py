import gc
import importlib
import os
import pkgutil

import pytest
from hypothesis import settings
from support.project import Project
from support.server import Server

import pytest_jev

# pytester unloads what a run in this process imported, so these would otherwise be imported for every test.
for library in ("anyio", "filelock", "httpcore", "jinja2", "markdown_it", "pathspec", "rich.console"):
    importlib.import_module(library)
for module in pkgutil.walk_packages(pytest_jev.__path__, "pytest_jev."):
    if not module.name.startswith(("pytest_jev.engines.local.", "pytest_jev.__main__")):
        importlib.import_module(module.name)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_INHERITED_PREFIXES = (
    "GITHUB_",
    "CI_",
    "GIT_",
    "TYPESAFE_",
    "OPENROUTER_",
    "OPENAI_",
    "JEV_GITHUB_",
    "JEV_GITLAB_",
)


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch):
    """No test sees the machine's keys, its CI's event or its git settings."""
    for name in [name for name in os.environ if name.startswith(_INHERITED_PREFIXES) or name == "CI"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("COLUMNS", "200")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tester")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tester@example.com")


@pytest.fixture
def server(monkeypatch):
    """Every hosted engine's address points here."""
    server = Server()
    for vendor in ("TYPESAFE", "OPENROUTER", "OPENAI"):
        monkeypatch.setenv(f"{vendor}_BASE_URL", server.url)
        monkeypatch.setenv(f"{vendor}_API_KEY", f"test-key-{vendor.lower()}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.stop()


@pytest.fixture
def project(pytester, server, monkeypatch):
    others = ("anyio", "asyncio", "huggingface_hub", "hypothesispytest", "pytest_cov", "randomly", "timeout")
    others += ("rerunfailures",)  # it leaves a thread and a socket behind after each run
    monkeypatch.setenv("PYTEST_ADDOPTS", " ".join(f"-p no:{name}" for name in others))
    gc.collect()
    gc.freeze()  # each inner pytest run ends by collecting garbage, which would walk all that we have loaded
    return Project(pytester)
