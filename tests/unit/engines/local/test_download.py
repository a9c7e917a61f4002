"""Getting a model onto the machine, with a tiny random model that a loopback server publishes."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from pytest_jev.engines.local import engine as engine_module
from pytest_jev.engines.local.engine import LocalEngine

pytest.importorskip("onnx", reason="needs the extra [local]")

import numpy as np
from safetensors.numpy import save_file

from pytest_jev.engines.local import download
from pytest_jev.engines.local.graph import GraphBuilder

REVISION = "1" * 40
NAME = f"example/tiny@{REVISION}"
QUESTIONS = {"q": {"type": "noul", "instructions": "Is it?"}}
WEIGHTS = "model.safetensors"
CONFIG = {
    "model_type": "llama",
    "hidden_size": 64,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "rms_norm_eps": 1e-6,
    "max_position_embeddings": 512,
}
CLIENT_SCRIPT = f"""
from pytest_jev.engines.local.engine import LocalEngine
reply = LocalEngine({NAME!r}).send_request({{}}, {QUESTIONS})
print(reply.error or reply.answers)
"""


def write_model(directory, seed=0):
    directory.mkdir()
    # A byte-level vocabulary: printable bytes stand for themselves, and the 68 others for U+0100 onwards.
    words = [*map(chr, [*range(33, 127), *range(161, 173), *range(174, 256 + 68)]), "Yes", "No"]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    controls = enumerate(["<|im_start|>", "<|im_end|>"], len(words))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": index, "content": text, **flags} for index, text in controls],
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
        "model": {"type": "BPE", "vocab": {word: index for index, word in enumerate(words)}, "merges": []},
    }
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    (directory / "config.json").write_text(json.dumps(CONFIG))
    matrices = [f"self_attn.{part}" for part in "qkvo"] + [f"mlp.{part}" for part in ("gate", "up", "down")]
    shapes = {f"layers.0.{name}_proj": (64, 64) for name in matrices} | {"embed_tokens": (260, 64)}
    shapes |= dict.fromkeys(["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"], 64)
    draw = np.random.default_rng(seed).normal
    tensors = {f"model.{name}.weight": draw(0, 0.3, shape).astype("f4") for name, shape in shapes.items()}
    save_file(tensors, directory / WEIGHTS)
    return directory


@pytest.fixture
def directory(tmp_path):
    return write_model(tmp_path / "tiny")


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "HF_ASSETS_CACHE", str(tmp_path / "home" / "assets"))
    monkeypatch.setattr(engine_module, "_loaded_models", {})
    return tmp_path / "home" / "assets" / "pytest-jev"


def send_request(model):
    """As a new process would."""
    engine_module._loaded_models.clear()
    return LocalEngine(str(model)).send_request({}, QUESTIONS)


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = self.server.directory / self.path.rpartition("/")[2]
        content = path.read_bytes() if path.is_file() else b""
        self.send_response(200 if content else 404)
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        if self.path.endswith(WEIGHTS):
            self.server.downloads += 1
            self.wfile.write(content[:1000])
            self.server.download_started.set()
            self.server.resume_download.wait(60)
            content = content[1000:]
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), Handler)
        self.directory, self.downloads, self.download_started, self.resume_download = (
            directory,
            0,
            Event(),
            Event(),
        )

    def start_client(self):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment["HF_HOME"] = str(self.directory.parent / "home")
        environment["HF_ENDPOINT"] = f"http://127.0.0.1:{self.server_port}"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", CLIENT_SCRIPT], env=environment, text=True, **pipes)


@pytest.fixture
def hub(directory):
    with Hub(directory) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.resume_download.set()
        server.shutdown()


def test_two_processes_download_once_and_print_progress(hub, assets):
    first = hub.start_client()
    assert hub.download_started.wait(60)
    second = hub.start_client()
    assert "waiting for another process" in second.stderr.readline()
    hub.resume_download.set()
    (answers, stderr), (same, _) = first.communicate(), second.communicate()

    assert "'noul'" in answers
    assert (same, hub.downloads) == (answers, 1)
    size = sum((hub.directory / name).stat().st_size for name in (WEIGHTS, "tokenizer.json"))
    assert f"downloading example/tiny from Hugging Face, once: {size / 1000:.0f}kB" in stderr
    assert f"{WEIGHTS}: 100%" in stderr
    assert "converting: 100%" in stderr
    assert not list(assets.parent.parent.rglob("*.safetensors"))


def test_killed_download_restarts_and_leaves_no_partial_files(hub, assets):
    killed = hub.start_client()
    assert hub.download_started.wait(60)
    killed.kill()
    killed.communicate()
    hub.resume_download.set()
    assert hub.start_client().communicate()[0].strip() == str(send_request(hub.directory).answers)
    assert not list(assets.glob("*.download"))


def test_failed_download_names_model_and_fix(hub):
    (hub.directory / WEIGHTS).unlink()
    failure = hub.start_client().communicate()[0]
    assert "could not download example/tiny" in failure
    assert "give a directory as the model" in failure


def test_interrupted_conversion_restarts(directory, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(GraphBuilder, "add_weights", interrupt)
        send_request(directory)
    assert "q" in send_request(directory).answers


@pytest.mark.parametrize("name", ["manifest.json", "weights.bin"])
def test_truncated_file_triggers_reconversion(directory, assets, name):
    expected = send_request(directory)
    [path] = assets.glob(f"*/{name}")
    os.truncate(path, 10)
    assert send_request(directory) == expected
    assert expected.answers


def test_directory_is_pinned_by_content_and_not_modified(directory, tmp_path):
    reply = send_request(directory)
    assert LocalEngine(str(shutil.copytree(directory, tmp_path / "copy"))).model == reply.model
    assert LocalEngine(str(write_model(tmp_path / "other", seed=1))).model != reply.model
    assert sorted(path.name for path in directory.iterdir()) == ["config.json", WEIGHTS, "tokenizer.json"]


def test_directory_pin_resolves_after_conversion(directory):
    pin = LocalEngine(str(directory)).model
    assert "give the model's directory" in send_request(pin).error
    expected = send_request(directory)
    assert send_request(pin) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "gpt2"}, "the architecture gpt2"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "scaled rotary positions"),
        ({"attention_bias": True}, "biases"),
        ({"num_hidden_layers": 2}, "weights lack model.layers.1"),
    ],
)
def test_unsupported_model_is_rejected(directory, change, cause):
    (directory / "config.json").write_text(json.dumps(CONFIG | change))
    reply = send_request(directory)
    assert cause in reply.error
    assert reply.outage
