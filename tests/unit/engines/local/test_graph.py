"""The arithmetic of the embedded engine, against numpy and against transformers."""

import shutil
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import pytest

from pytest_jev.engines.local import prompt
from pytest_jev.engines.local.pins import REVISIONS

pytest.importorskip("onnx", reason="needs the extra [local]")

import numpy as np
from huggingface_hub import snapshot_download
from onnx import TensorProto, helper

from pytest_jev.engines.local.checkpoint import Checkpoint
from pytest_jev.engines.local.convert import convert_checkpoint
from pytest_jev.engines.local.decoder import Decoder, ort
from pytest_jev.engines.local.graph import FUSED_DOMAIN, WEIGHTS_FILE, GraphBuilder
from pytest_jev.engines.local.model import Model
from pytest_jev.engines.local.quantise import IntegerGraphBuilder

SMALL_MODEL, DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM3-3B"


def render(payload):
    return prompt.render_question(prompt.decode_payload("q", payload))


def compute_integer_product(x, matrix, directory):
    with (directory / WEIGHTS_FILE).open("wb") as data:
        graph = IntegerGraphBuilder(SimpleNamespace(architecture=None), data)
        [y] = graph.add_projections("x", matrix.astype("f4"))
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("x", y)]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED_DOMAIN, 1)]
    body = helper.make_graph(graph._nodes, "product", *ends, graph._tensors)
    path = directory / "product.onnx"
    path.write_bytes(helper.make_model(body, opset_imports=opsets, ir_version=9).SerializeToString())
    return ort.InferenceSession(path).run(None, {"x": x[None].astype("f4")})[0][0]


def test_integer_product_tolerates_outlier_activation(tmp_path):
    draw = np.random.default_rng(0).normal
    x, matrix = draw(size=(5, 256)), draw(size=(32, 256))
    x[:, 7], matrix[:, 7] = 200, 0
    exact = x @ matrix.T
    scale = np.abs(x).max() / 127
    plain = np.rint(x / scale) * scale @ matrix.T
    assert (
        np.linalg.norm(compute_integer_product(x, matrix, tmp_path) - exact)
        < np.linalg.norm(plain - exact) / 1.5
    )


def test_largest_products_do_not_overflow(tmp_path):
    """One value in each block turns into a block of equal ones. Without VNNI, 8-bit weights fail this."""
    x = np.tile(np.eye(1, 64), (3, 4))
    assert compute_integer_product(x, np.concatenate([x, -x]), tmp_path) == pytest.approx(
        np.tile([4, 4, 4, -4, -4, -4], (3, 1)), rel=1e-5
    )


def download_small_model(directory):
    return Path(
        snapshot_download(
            SMALL_MODEL, revision=REVISIONS[SMALL_MODEL], allow_patterns=["*.json", "*.safetensors"]
        )
    )


def create_narrow_smollm3(directory):
    """The default model's architecture, tokenizer and chat format, with few and random weights."""
    import torch
    import transformers

    names = ["config.json", "tokenizer*.json", "chat_template.jinja"]
    model_directory = snapshot_download(
        DEFAULT_MODEL, revision=REVISIONS[DEFAULT_MODEL], allow_patterns=names
    )
    config = transformers.AutoConfig.from_pretrained(model_directory)
    config.update({"hidden_size": 256, "intermediate_size": 128, "initializer_range": 0.05})
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(directory)
    for name in ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja"):
        shutil.copy(Path(model_directory, name), directory)
    return directory


def add_early_exit(layers, continuing_tokens):
    """Makes these layers of transformers change only the tokens that end a pass, as the graph's do."""

    def hook(layer, inputs, output):
        kept = inputs[0].clone()
        kept[:, continuing_tokens] = output[:, continuing_tokens]
        return kept

    for layer in layers:
        layer.register_forward_hook(hook)


@pytest.mark.slow
@pytest.mark.parametrize("publish", [download_small_model, create_narrow_smollm3])
@pytest.mark.parametrize(("graph", "tolerance"), [(GraphBuilder, 0.0001), (IntegerGraphBuilder, 0.1)])
def test_graph_agrees_with_transformers(publish, graph, tolerance, tmp_path, monkeypatch):
    import torch
    import transformers
    from tokenizers import Tokenizer

    # transformers installs tokenizers 0.x, whose Tokenizer encodes without being compiled.
    def load_tokenizer(path):
        return SimpleNamespace(compile=lambda: Tokenizer.from_file(str(path)))

    monkeypatch.setattr("pytest_jev.engines.local.model.Tokenizer", SimpleNamespace(from_file=load_tokenizer))
    model_directory, directory = publish(tmp_path / "model_directory"), tmp_path / "converted"
    directory.mkdir()
    checkpoint = Checkpoint(list(model_directory.iterdir()))
    convert_checkpoint(checkpoint, directory, lambda: None, graph)
    diff = "".join(f"+total_{n} = price * {n}\n" for n in range(40))  # longer than one pass
    evidence = prompt.render_evidence({"title": "Add totals", "diff": diff})
    questions = [
        render({"type": "noul", "instructions": "Does the diff add a test?"}),
        render({"type": "score", "instructions": "How long?", "criteria": ["short", "so-so", "long"]}),
    ]
    ends, run = [], Decoder.run_tokens

    def spy(self, tokens, start, **options):
        ends.append(start + len(tokens) - 1)
        return run(self, tokens, start, **options)

    monkeypatch.setattr(Decoder, "run_tokens", spy)
    all_logits = Model(directory).compute_logits(evidence, questions, Event())
    answers = [np.exp(logits) / np.exp(logits).sum() for logits in all_logits]

    tokenizer = transformers.AutoTokenizer.from_pretrained(model_directory)
    reference = transformers.AutoModelForCausalLM.from_pretrained(model_directory, dtype=torch.float32)
    if publish is create_narrow_smollm3:
        add_early_exit(
            reference.model.layers[checkpoint.architecture.full_layer_count :], [*ends[: -len(questions)], -1]
        )
    for question, ours in zip(questions, answers, strict=True):
        turns = {"system": prompt.SYSTEM, "user": "".join(evidence.sections) + question.text}
        text = tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns.items()],
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=False,
        )
        dates = ("Knowledge Cutoff Date:", "Today Date:")
        undated = "".join(line for line in text.splitlines(keepends=True) if not line.startswith(dates))
        with torch.no_grad():
            logits = reference(**tokenizer(undated, add_special_tokens=False, return_tensors="pt")).logits
        theirs = logits[0, -1, tokenizer.convert_tokens_to_ids(list(question.labels))].softmax(0).tolist()
        print(f"largest difference: {np.abs(np.subtract(ours, theirs)).max():.6f}")
        assert ours == pytest.approx(theirs, abs=tolerance)
