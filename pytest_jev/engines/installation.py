"""Installation requirements of the plugin and its embedded engine, as commands and messages."""

import json
import re
import sys
from importlib import metadata

UNKNOWN_URL = "YOUR_GIT_URL"
LATEST_PYTHON = (3, 15)
LOCAL_ENGINE_PYTHON = (3, 14)  # the latest version for which onnxruntime has a build


def get_python_version(engine: str) -> str:
    """Return the latest Python version on which `engine` runs."""
    return "{}.{}".format(*(LOCAL_ENGINE_PYTHON if engine == "local" else LATEST_PYTHON))


def build_requirement(engine: str) -> str:
    """Return the pip requirement for `engine`. The bare name may be another project's on the index."""
    origin = json.loads(metadata.distribution("pytest-jev-checks").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    source = UNKNOWN_URL
    if commit and not url.startswith("file:"):
        source = re.sub(r"^(https?://)[^/]*@", r"\1", url) + f"@{commit}"  # without credentials
    return f"pytest-jev-checks{'[local]' if engine == 'local' else ''} @ git+{source}"


def describe_missing_runtime(cause: str, python_version: tuple[int, int] = sys.version_info[:2]) -> str:
    """Return the cause and the fix for an embedded engine whose dependencies cannot be imported."""
    install = f'`pip install "{build_requirement("local")}"`, or `pip install ".[local]"` in a checkout'
    if python_version <= LOCAL_ENGINE_PYTHON:
        return f"the embedded engine needs the extra [local] ({cause}); run {install}"
    current, supported = "{}.{}".format(*python_version), get_python_version("local")
    return (
        f"the embedded engine needs Python {supported}: onnxruntime has no build for Python {current}. "
        f"Create and activate an environment with `python{supported} -m venv .venv`, then run {install}. "
        f"To stay on Python {current}, set `engine: typesafe`, its `model` and TYPESAFE_API_KEY"
    )
