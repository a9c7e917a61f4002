"""Seeded run_count against a server that returns random faults."""

import json
import random
import time

import pytest
from support.faults import reset_connection, stream_slowly, withhold_response
from support.questions import THREE_TYPES
from support.server import Raw

INVALID_VALUES = [None, -1, 1.7, float("nan"), True, "0.9", [], {}, {"type": "refusal"}]


def create_faulty_reply(rng, valid_body):
    """Return a corruption of `valid_body` that must not give exit code 0."""
    body = json.loads(json.dumps(valid_body))
    id = rng.choice(sorted(body["answers"]))
    field = "noul" if id == "flaw" else "probabilities"
    match rng.randrange(9):
        case 0:
            return Raw(rng.choice([301, 400, 401, 402, 403, 404, 408, 422, 429, 500, 503, 529]), body)
        case 1:
            return Raw(act=rng.choice([reset_connection, withhold_response, stream_slowly]))
        case 2:
            return Raw(body=json.dumps(body).encode()[: -rng.randrange(1, 100)])
        case 3:
            body["model"] = rng.choice([*INVALID_VALUES, "jev-1.14.0"])
        case 4:
            body["answers"] = rng.choice(INVALID_VALUES)
        case 5:
            body["answers"][id] = rng.choice(INVALID_VALUES)
        case 6:
            body["answers"][id][field] = rng.choice(INVALID_VALUES)
        case 7:
            del body["answers"][id][field]
        case 8:
            body["error"] = {"message": "upstream failed"}
    return Raw(body=body)


@pytest.mark.parametrize("run_count", [15, pytest.param(1000, marks=pytest.mark.slow)])
def test_exit_code_0_requires_valid_answers(project, server, run_count):
    rng, valid = random.Random(run_count), []
    server.answers = {"flaw": 0.01}
    project.branch(THREE_TYPES, {"deadline": 0.4})

    def reply(body):
        time.sleep(rng.choice([0, 0, 0.02]))
        return server.usual(body) if valid[-1] else create_faulty_reply(rng, server.usual(body).body)

    server.reply, codes = reply, []
    for _ in range(run_count):
        valid.append(False)
        codes.append(project.pytest("questions", "-q", "--jev-no-cache").ret)
    valid.append(True)
    project.write("calibration/thresholds.yaml", {"deadline": 60})
    assert (set(codes), project.pytest("questions").ret) == ({11}, 0)
