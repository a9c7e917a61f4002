"""A change cannot weaken its own gate."""

import pytest

NOUL = {"type": "noul", "instructions": "Is `diff` sound?"}


@pytest.fixture
def repo(project):
    project.write("known_bad/one.yaml", {"subject": {"diff": "-check()"}, "must_fail": ["sound"]})
    return project.branch({"questions": {"sound": NOUL, "other": NOUL}}, {"defaults": {"pass": 0.95}})


def get_hold_reason(project, *args):
    result = project.pytest("-m", "jev", *args)
    assert result.ret == 10
    return next(row["reason"] for row in project.log()[-1]["results"] if row["type"] == "review")


@pytest.mark.parametrize("args", [[], ["-n", "1"], ["--runxfail"]])
def test_lowered_threshold_adds_one_blocking_hold(repo, args):
    repo.write("calibration/thresholds.yaml", {"defaults": {"pass": 0.6}})
    repo.commit()
    result = repo.pytest("-m", "jev", *args)
    result.assert_outcomes(passed=2, xfailed=1)
    assert result.ret == 10
    assert "sound: the pass line was lowered from 0.95 to 0.6" in result.stdout.str()


def test_uncommitted_deletions_are_held(repo):
    repo.write("questions/change.yaml", {"questions": {"sound": NOUL}})
    (repo.path / "known_bad/one.yaml").unlink()
    assert get_hold_reason(repo) == "other was deleted; the known-bad case known_bad/one.yaml was removed"


def test_deleting_every_rule_is_held(repo):
    repo.git("rm", "-rq", "questions", "known_bad", "calibration")
    repo.commit()
    assert "sound was deleted" in get_hold_reason(repo)


def test_deleting_thresholds_under_the_other_suffix_is_held(repo):
    repo.git("mv", "calibration/thresholds.yaml", "calibration/thresholds.yml")
    base = repo.commit()
    repo.git("rm", "-q", "calibration/thresholds.yml")
    assert "lowered from 0.95 to 0.9" in get_hold_reason(repo, "--jev-base", base)


def test_symlinked_rules_are_compared(repo):
    (repo.path / "calibration/thresholds.yaml").rename(repo.path / "lines.txt")
    try:
        (repo.path / "calibration/thresholds.yaml").symlink_to("../lines.txt")
    except OSError:
        pytest.skip("links cannot be made here")
    base = repo.commit()
    repo.write("lines.txt", {"defaults": {"pass": 0.6}})
    assert "lowered from 0.95 to 0.6" in get_hold_reason(repo, "--jev-base", base)


def test_moved_files_and_explicit_default_judge_pass(repo):
    repo.git("mv", "questions/change.yaml", "questions/moved.yml")
    repo.git("mv", "known_bad/one.yaml", "known_bad/moved.yaml")
    repo.write("calibration/thresholds.yaml", "engine: typesafe\nmodel: jev-1.13.0\ndefaults: {pass: 0.96}\n")
    result = repo.pytest("-m", "jev")
    result.assert_outcomes(passed=2)
    assert result.ret == 0


def test_unreadable_base_rules_are_held(repo):
    valid = repo.read("calibration/thresholds.yaml")
    repo.write("calibration/thresholds.yaml", "treshold: 1\n")
    base = repo.commit()
    repo.write("calibration/thresholds.yaml", valid)
    assert "cannot be compared" in get_hold_reason(repo, "--jev-base", base)


def test_committing_cache_is_held_and_removing_it_passes(repo):
    repo.write(".jev/cache/planted.json", "{}")
    base = repo.commit()
    assert "could stand in for the judge's answers" in get_hold_reason(repo)
    repo.git("rm", "-rq", "--cached", ".jev")
    repo.commit()
    assert repo.pytest("-m", "jev", "--jev-base", base).ret == 0


def test_review_without_change_blocks_when_all_gates_are_off(repo, monkeypatch):
    repo.write("calibration/thresholds.yaml", {"defaults": {"gate": False}})
    monkeypatch.setenv("CI_MERGE_REQUEST_IID", "7")
    assert repo.pytest("-m", "jev").ret == 11


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("questions/change.yaml", "questions/.old/change.yaml", "sound was deleted"),
        ("known_bad/one.yaml", "known_bad/old/.drafts/one.yaml", "known_bad/one.yaml was removed"),
    ],
)
def test_moving_rules_into_a_hidden_directory_is_held(repo, source, target, expected):
    repo.write(target, repo.read(source))
    (repo.path / source).unlink()
    if source.startswith("questions"):
        repo.git("rm", "-rq", "known_bad")  # its case names the questions
    repo.commit()
    assert expected in get_hold_reason(repo)
