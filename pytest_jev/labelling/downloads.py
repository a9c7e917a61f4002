"""Downloads CI artifacts. Their content is untrusted, so it is validated before it is used or stored."""

import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from msgspec import Struct

from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.records import LogRecord
from pytest_jev.hosting.archives import read_archive
from pytest_jev.hosting.errors import ArtifactError, ArtifactExpiredError
from pytest_jev.hosting.protocol import Artifact, HostingClient
from pytest_jev.storage.cache import open_cache
from pytest_jev.storage.filesystem import write_file
from pytest_jev.storage.log import decode_record

LOG_ARTIFACTS = ("jev*-log*", "jev", "judged-checks*")  # on GitLab, an artifact has the name of its job
_LOG_NAME = re.compile(r"\w[\w-]{0,100}\.jsonl", re.ASCII)


class DownloadedLog(Struct, frozen=True):
    name: str
    content: bytes
    records: list[LogRecord]


def is_log_artifact(artifact: Artifact, patterns: tuple[str, ...] = LOG_ARTIFACTS) -> bool:
    return any(fnmatchcase(artifact.name, pattern) for pattern in patterns)


def download_logs(client: HostingClient, artifact: Artifact) -> list[DownloadedLog]:
    """Return the log files in `artifact`. Raise ArtifactError if it has expired or has an invalid record."""
    logs = []
    for path, content in _download_files(client, artifact, "*.jsonl").items():
        if not _LOG_NAME.fullmatch(name := PurePosixPath(path).name):
            continue
        lines = ((number, line) for number, line in enumerate(content.split(b"\n"), 1) if line.strip())
        try:
            records = [decode_record(line, SourceLocation(name, number)) for number, line in lines]
        except InputError as error:
            raise ArtifactError(f"artifact {artifact.name!r} has an invalid log: {error}") from None
        logs.append(DownloadedLog(name, content, records))
    return logs


def download_answers(client: HostingClient, artifact: Artifact, directory: Path) -> int:
    """Add the cache entries in `artifact` to `directory`, and return their count. Reading validates them."""
    if open_cache(directory) is None:
        return 0
    files = _download_files(client, artifact, "[0-9a-f]" * 24 + ".json")
    for path, content in files.items():
        write_file(directory / PurePosixPath(path).name, content, durable=False)
    return len(files)


def _download_files(client: HostingClient, artifact: Artifact, pattern: str) -> dict[str, bytes]:
    if artifact.is_expired:
        raise ArtifactExpiredError(f"artifact {artifact.name!r} has expired; re-run the check to replace it")
    return read_archive(client.download_artifact(artifact), pattern, artifact.name)
