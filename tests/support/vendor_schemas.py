"""Finds the vendors' published schemas in the directory that JEV_VENDOR_SCHEMAS names."""

import os
from pathlib import Path

import pytest

# `.ci/run` installs these from npm. GitLab publishes its schemas only in its repository:
# doc/api/openapi/openapi_v3.yaml and app/validators/json_schemas/codeclimate.json.
INSTALLED = ("api.github.com.json", "sarif-2.1.0.schema.json")


def get_schema_path(name):
    """Return the path of the schema `name`. If it is absent, skip the test, or fail if CI installs it."""
    directory = os.environ.get("JEV_VENDOR_SCHEMAS")
    if directory and (path := Path(directory, name)).exists():
        return path
    report = pytest.fail if directory and name in INSTALLED else pytest.skip
    return report(f"JEV_VENDOR_SCHEMAS does not name a directory that contains {name}")
