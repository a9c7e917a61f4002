"""Downloads and converts a model once, then deletes the download."""

import json
import shutil
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event

import huggingface_hub as hub
from filelock import BaseFileLock, FileLock, Timeout
from huggingface_hub.constants import HF_ASSETS_CACHE
from huggingface_hub.errors import RemoteEntryNotFoundError
from tqdm import tqdm

from pytest_jev.engines.local.checkpoint import Checkpoint, read_architecture
from pytest_jev.engines.local.convert import convert_checkpoint, is_complete
from pytest_jev.engines.local.errors import FetchError, ModelError, StoppedError
from pytest_jev.engines.local.pins import DIRECTORY_NAME, ModelSource

_SINGLE_FILE, _INDEX_FILE = "model.safetensors", "model.safetensors.index.json"


def prepare_model(source: ModelSource, stop: Event) -> Path:
    """Return the converted model's directory. Needs neither the network nor write access once it exists."""
    directory = Path(HF_ASSETS_CACHE, "pytest-jev", source.key)
    if is_complete(directory):
        return directory
    directory.parent.mkdir(parents=True, exist_ok=True)
    with _acquire_lock(FileLock(f"{directory}.lock"), stop):
        if not is_complete(directory):
            _download_and_convert(source, directory, stop)
    return directory


def fetch_checkpoint_files(source: ModelSource, download_directory: Path, stop: Event) -> list[Path]:
    """Return the published files, from the user's hub cache or else from `download_directory`."""
    if source.directory:
        return list(source.directory.iterdir())
    if source.name == DIRECTORY_NAME:
        raise ModelError(f"{source.pin} has not been converted on this machine; give the model's directory")
    try:
        return _HubClient(source, download_directory, stop).fetch_files()
    except ModelError:
        raise
    except Exception as error:  # the hub's client lets the errors of its changing HTTP libraries through
        raise FetchError(
            f"could not download {source.name} from Hugging Face ({error}); check the name, the network "
            "and the free disk, then run again, or give a directory as the model"
        ) from error


def _acquire_lock(lock: BaseFileLock, stop: Event) -> AbstractContextManager[object]:
    try:
        return lock.acquire(timeout=0)
    except Timeout:
        _print_status("waiting for another process to prepare the model")
    while not stop.is_set():
        try:
            return lock.acquire(timeout=0.2)
        except Timeout:
            continue
    raise StoppedError


def _download_and_convert(source: ModelSource, directory: Path, stop: Event) -> None:
    """The manifest is written last, so an interrupted conversion is never taken for a model."""
    download_directory = directory.with_name(f"{directory.name}.download")
    for partial_file in download_directory.rglob("*.incomplete"):
        partial_file.unlink()  # left by a killed download, which the hub's client does not resume
    checkpoint = Checkpoint(fetch_checkpoint_files(source, download_directory, stop))
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(exist_ok=True)
    _print_status(f"converting {source.directory or source.name}, once, into {directory}")
    try:
        with _create_progress_class(stop)(
            total=len(checkpoint.architecture.rotary_layers), desc="converting", unit="layer"
        ) as bar:
            convert_checkpoint(checkpoint, directory, bar.update)
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise
    shutil.rmtree(download_directory, ignore_errors=True)


class _HubClient:
    def __init__(self, source: ModelSource, download_directory: Path, stop: Event) -> None:
        self._source, self._download_directory, self._stop = source, download_directory, stop

    def fetch_files(self) -> list[Path]:
        config = self._fetch_file("config.json")
        read_architecture(config)  # reject an unsupported model before the weights are downloaded
        names = ["tokenizer.json", *self._list_weight_files()]
        missing = [name for name in names if not self._find_local_file(name)]
        if missing:
            size = sum(self._fetch_size(name) for name in missing)
            _print_status(
                f"downloading {self._source.name} from Hugging Face, once: {tqdm.format_sizeof(size, 'B')}"
            )
        return [config, *map(self._fetch_file, names)]

    def _list_weight_files(self) -> list[str]:
        if self._find_local_file(_SINGLE_FILE):
            return [_SINGLE_FILE]
        try:
            return sorted(set(json.loads(self._fetch_file(_INDEX_FILE).read_bytes())["weight_map"].values()))
        except RemoteEntryNotFoundError:
            return [_SINGLE_FILE]

    def _fetch_size(self, name: str) -> int:
        url = hub.hf_hub_url(self._source.name, name, revision=self._source.revision)
        return hub.get_hf_file_metadata(url).size or 0

    def _find_local_file(self, name: str) -> Path | None:
        cached = hub.try_to_load_from_cache(self._source.name, name, revision=self._source.revision)
        path = Path(cached) if isinstance(cached, str) else self._download_directory / name
        return path if path.is_file() else None

    def _fetch_file(self, name: str) -> Path:
        return self._find_local_file(name) or Path(
            hub.hf_hub_download(
                self._source.name,
                name,
                revision=self._source.revision,
                local_dir=self._download_directory,
                tqdm_class=_create_progress_class(self._stop),
            )
        )


def _create_progress_class(stop: Event) -> type[tqdm]:
    """Return a progress bar class that checks `stop`: its updates are the only hook into a download."""

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, **options: object) -> None:
            options.pop("name", None)  # early 1.x clients pass it, and tqdm refuses it
            # A CI log keeps every redraw, so it gets few.
            interval = 0.2 if sys.stderr.isatty() else 10
            super().__init__(**options | {"mininterval": interval, "ascii": True, "disable": False})

        def update(self, n: float | None = 1) -> None:
            if stop.is_set():
                raise StoppedError
            super().update(n)

    return Progress


def _print_status(message: str) -> None:
    print(f"pytest-jev: {message}", file=sys.stderr, flush=True)
