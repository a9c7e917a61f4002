"""Annotations, the job summary and step outputs in GitHub Actions."""

import html
import re

import pytest

NOUL = {"type": "noul", "instructions": "Is `diff` sound?"}
HOSTILE = "a\n::error::b <script>c</script> | [d](https://example.com) www.example.com ##[error]e 5%0A"


class Step:
    def __init__(self, project, directory):
        self._project, self._directory = project, directory

    def run(self, *args):
        result = self._project.pytest(*args or ("-m", "jev"))
        self.status, self.lines = result.ret, result.stdout.str().splitlines()
        self.annotations = [line for line in self.lines if line.lstrip().startswith("::")]
        self.summary = (self._directory / "STEP_SUMMARY").read_text("utf-8")
        self.outputs = dict(re.findall("(.*)=(.*)", (self._directory / "OUTPUT").read_text("utf-8")))


@pytest.fixture
def step(project, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.path))
    for name in ("STEP_SUMMARY", "OUTPUT"):
        monkeypatch.setenv(f"GITHUB_{name}", str(tmp_path / name))
    return Step(project, tmp_path)


def test_blocking_entry_is_error_and_other_entry_is_warning(project, server, step):
    project.branch({"questions": dict.fromkeys(["good", "unsure", "bad"], NOUL)})
    server.answers = {"bad": 0.1, "unsure": 0.7}
    step.run()
    error, warning = step.annotations
    assert error.startswith(
        "::error file=questions/change.yaml,line=8,title=fail%3A bad::Is `diff` sound?%0A"
    )
    assert "%0Apytest-jev label bad pass --state" in error
    assert warning.startswith("::warning file=questions/change.yaml,line=5,title=held%3A unsure::")
    rows = re.findall(r"^\| (.+?) \| (\w+) \| ([\d.]+) \|", step.summary, re.M)
    assert rows == [("fail (blocks)", "bad", "0.10"), ("held", "unsure", "0.70"), ("pass", "good", "0.97")]
    assert "from the merge base with main" in step.summary
    assert step.outputs == {"verdict": "fail", "exit_code": "1", "failed": "1", "held": "1", "no_grade": "0"}


@pytest.mark.parametrize(
    ("answer", "args", "verdict", "status"),
    [
        (0.97, [], "pass", 0),
        (0.7, [], "held", 10),
        (None, [], "no grade", 11),
        (0.1, ["--jev-shadow"], "fail", 0),
        (0.1, ["-n", "1"], "fail", 1),
    ],
)
def test_step_outputs_give_verdict_and_exit_code(project, server, step, answer, args, verdict, status):
    project.branch({"questions": {"sound": NOUL}}, {"defaults": {"on_hold": "block"}})
    server.answers = {"sound": answer}
    step.run("-m", "jev", *args)
    assert (step.outputs["verdict"], step.outputs["exit_code"], step.status) == (verdict, str(status), status)
    assert step.summary.count(f"### Judged checks: {verdict}\n") == 1
    assert any(line.startswith("::error") for line in step.annotations) == bool(status)


def test_known_bad_case_is_caught_or_missed(project, server, step):
    for name in ("plain", "subtle"):
        project.write(f"known_bad/{name}.yaml", {"subject": {"diff": name}, "must_fail": ["sound"]})
    project.branch({"questions": {"sound": NOUL}})
    server.answer = lambda id, question, evidence: 0.1 if evidence["diff"] == "plain" else 0.97
    step.run("-m", "known_bad")
    assert re.findall(r"^\| (caught|missed \(blocks\)) ", step.summary, re.M) == ["missed (blocks)", "caught"]
    assert [line.split(",")[0] for line in step.annotations] == ["::error file=known_bad/subtle.yaml"]
    assert step.outputs["verdict"] == "fail"


def test_user_text_is_escaped(project, server, step):
    question = {"type": "noul", "instructions": f"Is `item` met? {HOSTILE}", "for_each": "criteria"}
    project.branch({"questions": {"met": question}})
    project.git("mv", "questions/change.yaml", "questions/a,b%.yaml")
    project.write("[x](y)/uv.lock", "locked\n")
    server.answer = lambda *_: 0.1
    description = f"## Acceptance criteria\n- {HOSTILE}"
    step.run("-m", "jev", "--jev-title", HOSTILE, "--jev-description", description, "-vv")
    (annotation,) = step.annotations
    assert annotation.startswith("::error file=questions/a%2Cb%25.yaml,line=2,")
    assert "5%250A" in annotation
    assert not any("##[" in line for line in step.lines)
    assert not re.search(r"<|\]\(|://|www\.", step.summary)
    assert {line.count("|") for line in step.summary.splitlines()} == {0, 7}
    assert "<script>c</script> | [d](https://example.com)" in html.unescape(step.summary)
    assert "[x](y)/uv.lock (lock file)" in html.unescape(step.summary)


def test_annotation_path_is_relative_to_repository_root(project, server, step, monkeypatch):
    project.write("api/pytest.ini", "[pytest]\n")
    project.write("api/questions/change.yaml", {"questions": {"sound": NOUL}})
    project.commit()
    monkeypatch.chdir(project.path / "api")
    server.answers = {"sound": 0.1}
    step.run()
    assert step.annotations[0].startswith("::error file=api/questions/change.yaml,line=2,")


def test_long_run_stays_within_limits_and_lists_worst_first(project, server, step):
    project.branch({"questions": {f"q{n:03}": NOUL for n in range(130)}})
    server.answer = lambda id, question, evidence: 0.1 if id >= "q115" else 0.7
    step.run()
    assert [line.split()[0] for line in step.annotations] == ["::error"] * 10 + ["::warning"] * 10
    assert step.summary.count("fail (blocks)") == 15
    assert "And 30 more." in step.summary


def test_unwritable_runner_file_does_not_change_exit_code(project, step, monkeypatch, tmp_path):
    project.branch({"questions": {"sound": NOUL}})
    monkeypatch.setenv("GITHUB_OUTPUT", str(tmp_path / "not/mounted"))
    result = project.pytest("-m", "jev")
    assert result.ret == 0
    assert "cannot write to GITHUB_OUTPUT" in result.stderr.str()


def test_no_annotations_outside_actions(project, server):
    server.answers = {"sound": 0.1}
    result = project.branch({"questions": {"sound": NOUL}}).pytest("-m", "jev")
    assert result.ret == 1
    assert "::error" not in result.stdout.str()
