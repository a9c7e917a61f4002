"""Labelled cases that carry the answer which the server is to give them."""

import json

QUESTION = {"type": "noul", "instructions": "Does `description` say why?"}
PROPOSAL, THRESHOLDS = "calibration/thresholds.proposed.yaml", "calibration/thresholds.yaml"


def create_case(name, p, verdict, question="why", label=None, **more):
    labels = [{"question": question, "verdict": verdict, **(label or {})}]
    return {"id": name, "subject": {"description": f"{name} p={p}"}, "labels": labels, **more}


def create_separated_cases(good=20, bad=20, question="why"):
    """Good cases at 0.90 to 0.99, and bad ones at 0.01 to 0.10."""
    return [
        *(create_case(f"good-{n}", (90 + n % 10) / 100, "pass", question) for n in range(good)),
        *(create_case(f"bad-{n}", (1 + n % 10) / 100, "fail", question) for n in range(bad)),
    ]


def parse_answer(id, question, state):
    """Return the p that is written in the evidence as " p=VALUE", or else 0.97."""
    _, actual, p = json.dumps(state).partition(" p=")
    return float(p.split('"')[0].split()[0].split("\\")[0]) if actual else 0.97


def set_up_project(project, server, cases, questions=None, thresholds=None):
    project.write("questions/change.yaml", {"questions": questions or {"why": QUESTION}})
    write_cases(project, cases)
    if thresholds is not None:
        project.write(THRESHOLDS, thresholds)
    server.answer = parse_answer


def write_cases(project, cases):
    project.write("calibration/cases/all.jsonl", "".join(json.dumps(each) + "\n" for each in cases))


def run_calibration(project, *args, repeats=1):
    return project.pytest("--jev-calibrate", f"--jev-repeats={repeats}", *args)


def read_runs(project):
    actual = (json.loads(path.read_bytes()) for path in project.path.glob("calibration/runs/*.json"))
    return sorted(actual, key=lambda run: run["time"])


def read_report(project, question="why"):
    return read_runs(project)[-1]["questions"][question]


def adopt_proposal(project):
    (project.path / PROPOSAL).replace(project.path / THRESHOLDS)
