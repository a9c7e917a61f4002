"""The parts of the embedded engine that need no model: its words, its answers and its pins."""

import subprocess
import sys

import pytest

from pytest_jev.core.answers import Answer, read_answer
from pytest_jev.engines.local import pins, prompt
from pytest_jev.engines.local.answers import build_answer
from pytest_jev.engines.local.engine import DEFAULT_MODEL, LocalEngine

REVISION = "fcdab600285a1a9288ed2b08a38e2499bb9cca79"
PIN = f"HuggingFaceTB/SmolLM3-3B@fcdab600285a+{pins.METHOD}"
NOUL = {"type": "noul", "instructions": "Is it?"}
CHOICE = {"type": "choice", "instructions": "Which?", "criteria": {"fix": "mends", "other": None}}
SCORE = {"type": "score", "instructions": "How good?", "criteria": ["bad", "fair", "good"]}


def render(payload):
    return prompt.render_question(prompt.decode_payload("q", payload))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_prompt_text_changes_only_with_prompt_version():
    """Users' thresholds rest on these words. To change them, change the version too."""
    meanings = {**NOUL, "criteria": {"true": "it is", "false": "it is not"}}
    assert pins.PROMPT_VERSION == "p2"
    assert prompt.SYSTEM == (
        "You are a careful reviewer. Read the evidence, then answer the question about it. "
        "In a diff, lines that start with - were removed and lines that start with + were added."
    )
    assert prompt.render_evidence({"title": "T", "files": ["a"], "diff": "+x\n"}).sections == [
        '<title>\nT\n</title>\n<files>\n["a"]\n</files>\n',
        "<diff>\n+x\n</diff>\nQuestion:",
    ]
    assert prompt.render_code("x = 1") == prompt.Context(
        "You are a careful code reviewer. Read the code, then answer the question about it. "
        "Answer Yes or No.",
        ["x = 1\n"],
        "<code>\n",
    )
    assert prompt.render_code_question("Is it?").text == "</code>\nIs it?"
    assert [render(question) for question in (meanings, CHOICE, SCORE)] == [
        prompt.Prompt(" Is it?\nYes: it is\nNo: it is not\nAnswer Yes or No.", ("Yes", "No")),
        prompt.Prompt(" Which?\nA. fix: mends\nB. other\nAnswer with one letter.", ("A", "B")),
        prompt.Prompt(" How good?\nA. bad\nB. fair\nC. good\nAnswer with one letter.", tuple("ABC")),
    ]


@pytest.mark.parametrize(
    ("diff", "expected"),
    [
        (
            "diff --git a/a.py b/a.py\nindex 1..2 100644\n--- a/a.py\n+++ b/a.py\n"
            "@@ -1,2 +1 @@ def f():\n x\n--- a comment in SQL\n",
            "File: a.py\n@@ def f():\n x\n--- a comment in SQL\n",
        ),
        (
            "diff --git a/a b/a\nnew file mode 100755\n--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x\n",
            "New file: a\nnew file mode 100755\n@@\n+x\n",
        ),
        (
            "diff --git a/a b/a\ndeleted file mode 100644\n--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
            "Deleted file: a\n@@\n-x\n",
        ),
        (
            "diff --git a/a b/b\nrename from a\nrename to b\n",
            "File: a -> b\nrename from a\nrename to b\n",
        ),
        ("-typed\n+by a person\n", "-typed\n+by a person\n"),
    ],
)
def test_compact_diff_loses_only_repeated_names_and_positions(diff, expected):
    assert prompt.compact_diff(diff) == expected


@pytest.mark.parametrize(
    ("question", "weights", "options", "landed"),
    [
        (NOUL, [0.123456, 0.876544], ("true", "false"), "false"),
        (CHOICE, [0.333333, 0.666667], ("fix", "other"), "other"),
        (SCORE, [0.111111, 0.222222, 0.666667], ("0", "1", "2"), "2"),
    ],
)
def test_answers_are_in_the_wire_format_at_four_decimals(question, weights, options, landed):
    raw = build_answer(prompt.decode_payload("q", question), weights)
    read = read_answer(raw, question["type"], options)
    assert isinstance(read, Answer)
    assert read.selected_option == landed
    assert list(read.probabilities.values()) == [round(weight, 4) for weight in weights]
    derived = read_answer({**raw, "confidence": None}, question["type"], options)
    assert read.confidence == pytest.approx(derived.confidence, abs=0.001)


@pytest.mark.parametrize("model", [DEFAULT_MODEL, f"{DEFAULT_MODEL}@{REVISION}", PIN])
def test_each_spelling_of_the_default_model_has_the_same_pin(model):
    assert LocalEngine(model).model == PIN


def test_another_models_pin_keeps_its_whole_revision():
    pin = LocalEngine(f"some/model@{'a' * 40}").model
    assert pin == f"some/model@{'a' * 40}+{pins.METHOD}"
    assert LocalEngine(pin).model == pin


@pytest.mark.parametrize(
    ("model", "fix"),
    [
        ("some/model", "write some/model@revision"),
        (f"{DEFAULT_MODEL}@main", "40 characters of a commit"),
        (f"{DEFAULT_MODEL}@{REVISION}+w4.p0", f"change +w4.p0 to +{pins.METHOD} and calibrate again"),
        ("jev-1.13.0", "neither a directory nor a Hugging Face name"),
        (".", "it needs config.json"),
    ],
)
def test_model_that_cannot_be_pinned_is_a_failure_with_its_fix(model, fix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reply = LocalEngine(model).send_request({}, {"q": NOUL})
    assert fix in reply.error
    assert reply.outage


def test_question_with_too_many_options_is_named():
    many = {**CHOICE, "criteria": dict.fromkeys(map(str, range(27)))}
    reply = LocalEngine().send_request({}, {"wide": many})
    assert reply.error.startswith('question "wide": the embedded engine takes 1 to 26 options')
    assert not reply.outage


def test_creating_engine_imports_no_runtime():
    loaded = run_python(
        "import sys; from pytest_jev.engines.local.engine import LocalEngine\n"
        "LocalEngine().build_body({}, {}); print(*sys.modules)"
    ).split()
    assert "pytest_jev.engines.local.engine" in loaded
    assert not {"numpy", "onnxruntime", "huggingface_hub", "tokenizers"} & set(loaded)


def test_missing_extra_names_the_install_command():
    failure = run_python(
        "import sys; sys.modules['huggingface_hub'] = None\n"
        "from pytest_jev.engines.local.engine import LocalEngine\n"
        f"print(LocalEngine().send_request({{}}, {{'q': {NOUL}}}).error)"
    )
    assert 'pip install ".[local]"' in failure
