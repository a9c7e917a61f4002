"""The paths that pytest and its common plugins are configured to write."""

import os
from pathlib import Path

import pytest

_PATH_OPTIONS = (
    *("xmlpath", "log_file", "debug", "basetemp"),  # pytest
    *("jev_sarif", "jev_codequality"),
    *("report_log", "htmlpath", "json_report_file", "allure_report_dir"),  # plugins
)
_COVERAGE_DEFAULTS = {
    "xml": "coverage.xml",
    "json": "coverage.json",
    "lcov": "coverage.lcov",
    "html": "htmlcov",
    "markdown": "coverage.md",
    "markdown-append": "coverage.md",
}


def list_output_paths(config: pytest.Config) -> tuple[Path, ...]:
    """Return the absolute paths of the files and directories that this run writes."""
    values = [config.getoption(name, None) for name in _PATH_OPTIONS]
    if config.pluginmanager.has_plugin("logging"):
        values.append(config.getini("log_file"))
    if isinstance(reports := config.getoption("cov_report", None), dict):
        values += [reports[kind] or path for kind, path in _COVERAGE_DEFAULTS.items() if kind in reports]
    directory = config.invocation_params.dir
    paths = [
        directory / Path(os.path.expandvars(value)).expanduser()
        for value in values
        if value and isinstance(value, str | Path)
    ]
    if html_report := config.getoption("htmlpath", None):
        paths.append((directory / html_report).parent / "assets" / "style.css")
    return tuple(paths)
