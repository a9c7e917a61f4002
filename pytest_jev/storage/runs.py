"""Reads and writes the calibration runs that a thresholds file refers to."""

__lazy_modules__ = ["pytest_jev.storage.run_records"]

from pathlib import Path

import msgspec

from pytest_jev.core.errors import InputError, SourceLocation, suggest_name
from pytest_jev.core.serialization import JsonValue, encode_json
from pytest_jev.storage.filesystem import check_version, read_file, write_file
from pytest_jev.storage.run_records import CalibrationRun, RunHeader

VERSION = 1


class _Versioned(msgspec.Struct):
    version: object = None


class RunStore:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._headers: dict[str, RunHeader] = {}

    def list_names(self) -> list[str]:
        return sorted(path.stem for path in self.directory.glob("[!.]*.json"))

    def list_runs(self) -> list[CalibrationRun]:
        """Return every run, newest first."""
        return sorted(map(self.load_run, self.list_names()), key=lambda run: run.time, reverse=True)

    def load_header(self, name: str) -> RunHeader:
        if name not in self._headers:
            self._headers[name] = self._decode_file(name, RunHeader)
        return self._headers[name]

    def load_run(self, name: str) -> CalibrationRun:
        return self._decode_file(name, CalibrationRun)

    def save_run(self, run: CalibrationRun) -> None:
        text = _format_rows({"version": VERSION, **msgspec.to_builtins(run)}, depth=4)
        write_file(self.directory / f"{run.name}.json", text + "\n")

    def _decode_file[T](self, name: str, record_type: type[T]) -> T:
        path, location = self.directory / f"{name}.json", SourceLocation(f"{self.directory.name}/{name}.json")
        if not path.is_file():
            names = self.list_names()
            suggestion = f", or {suggest_name(name, names)}" if names else ""
            raise InputError(f"there is no run {name}; commit its record{suggestion}")
        try:
            text = read_file(path).decode("utf-8-sig")
            check_version(msgspec.json.decode(text, type=_Versioned).version, VERSION, location)
            return msgspec.json.decode(text, type=record_type)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"this run record is damaged ({error}); restore it from git", location) from None


def _format_rows(value: JsonValue, depth: int, indent: str = "") -> str:
    """Return JSON with one line per case, so that a run can be reviewed as a diff."""
    inner = indent + " "
    if depth and value and isinstance(value, dict):
        rows = (
            f"{inner}{encode_json(key)}: {_format_rows(item, depth - 1, inner)}"
            for key, item in value.items()
        )
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if depth and value and isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + encode_json(row) for row in value) + f"\n{indent}]"
    return encode_json(value)
