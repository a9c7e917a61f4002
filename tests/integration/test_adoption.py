"""A new user's whole workflow, using only the commands and their output."""

import re
import shlex
import shutil

HELD = 10


def compute_answer(question_id, question, evidence):
    if question_id != "gives_reason":
        return 0.97 if question["type"] == "choice" else 0.02
    description = evidence["description"]
    return 0.98 if "because" in description else 0.5 if "Perhaps" in description else 0.03


def test_init_calibrate_hold_label_and_lapse_on_edit(project, server):
    server.model, server.answer = "jev-1.13.0", compute_answer
    assert project.cli("init").exit_code == 0
    project.commit("Add judged checks")
    for n in range(38):
        project.write("src/app.py", f"x = {n}\n")
        project.commit(f"Set x\n\nIt is {n}, because of a crash." if n % 2 else f"Set x\n\nIt is {n}.")

    project.git("checkout", "-q", "-b", "shadowed")
    project.write("src/shadowed.py", "y = 1\n")
    project.commit("Set y")
    assert project.pytest("--jev-shadow").ret == 0
    assert "In shadow, of 1: 1 failed" in project.cli("report").output
    project.git("checkout", "-q", "main")

    keystrokes = "yIt names the crash\nnIt gives no reason\n" * 19
    assert (
        "Saved 38 labels"
        in project.cli("label", "gives_reason", "--from-history", 38, input=keystrokes).output
    )
    calibration = project.pytest("--jev-calibrate")
    assert "calibration/thresholds.proposed.yaml" in calibration.stdout.str()
    shutil.move("calibration/thresholds.proposed.yaml", "calibration/thresholds.yaml")
    assert "2 of them calibrated" in project.cli("doctor").output  # with the pack's question in code
    assert project.cli("lint").exit_code == 0
    project.commit("Let gives_reason gate")

    project.git("checkout", "-q", "-b", "work")
    project.write("src/app.py", "x = None\n")
    project.commit("Unset x\n\nPerhaps it helps.")
    held = project.pytest("-m", "jev")
    assert held.ret == HELD
    command = re.search(r"pytest-jev (label .*)", held.stdout.str())[1]
    assert project.cli(*shlex.split(command.replace("...", "The ticket says why"))).exit_code == 0
    project.commit("Label the change")
    assert project.pytest("-m", "jev").ret == 0

    project.write("src/app.py", "x = -1\n")
    project.commit("Try a negative\n\nOr this.")
    assert project.pytest("-m", "jev").ret == HELD
    assert ": 2 of 3" in project.cli("report").output
