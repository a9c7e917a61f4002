"""A chat model is a judge that says yes or no, with a reason."""

import json

import pytest
from support.server import Raw

CHAT = {"engine": "chat", "model": "small-chat"}


def create_responder(content, finish="stop", **message):
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return lambda _: Raw(
        body={"model": "small-chat-2026-05-01", "choices": [choice], "usage": {"prompt_tokens": 90}}
    )


def test_questions_share_one_structured_request_and_confidence_is_ignored(project, server):
    server.reply = create_responder(
        {
            "q1": {"reason": "It drops the admin test.", "answer": "true", "confidence": 0.55},
            "q2": {"reason": "It names the crash.", "answer": "true", "confidence": 0.6},
        }
    )
    result = project.branch(thresholds=CHAT).pytest("-m", "jev")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*It drops the admin test.*", "1 request*90 tokens, cost unknown*"])
    [request] = server.requests
    schema = request["response_format"]["json_schema"]
    assert (server.seen[0][0], schema["strict"]) == ("/chat/completions", True)
    assert schema["schema"]["required"] == ["q1", "q2"]
    assert [(row["p"], row["confidence"]) for row in project.log()[0]["results"]] == [(0, None), (1, None)]
    project.pytest("-m", "jev", "--jev-offline").stdout.fnmatch_lines(["*It drops the admin test.*"])


@pytest.mark.parametrize(
    "reply",
    [
        create_responder("Looks good to me!"),
        create_responder([]),
        create_responder({"q1": {"answer": "maybe"}, "q2": {"answer": True}}),
        create_responder({"q1": {"answer": "false"}, "q2": {"answer": "true"}}, finish="length"),
        create_responder("", refusal="I cannot help with that."),
    ],
)
def test_malformed_reply_is_no_grade(project, server, reply):
    server.reply = reply
    project.branch(thresholds=CHAT).pytest("-m", "jev").assert_outcomes(errors=2)


def test_keep_old_question_is_advisory_with_reason(project, server):
    server.reply = create_responder(
        {"q1": {"reason": "Risky.", "answer": "true"}, "q2": {"reason": "Yes.", "answer": "true"}}
    )
    project.write("calibration/chat.yaml", CHAT | {"questions": {"drops_check": {"keep_old": True}}})
    result = project.branch().pytest("-m", "jev", "--jev-thresholds", "calibration/chat.yaml", "-rx")
    result.stdout.fnmatch_lines(["XFAIL*drops_check - fail (advisory)*Risky.*"])
    assert result.ret == 0


def test_truncated_prompt_is_no_grade(project, server):
    server.reply = create_responder({"q1": {"answer": "false"}, "q2": {"answer": "true"}})
    result = project.branch(thresholds=CHAT).pytest(
        "-m", "jev", "-k", "why", "--jev-description", "Words. " * 900
    )
    result.stdout.fnmatch_lines(["no grade: too large*"])
    assert result.ret == 11


def test_chat_engine_requires_model(project, server):
    result = project.branch().pytest("-m", "jev", "--jev-engine", "chat")
    result.stderr.fnmatch_lines(["*no default model; name one*"])
    assert (result.ret, server.requests) == (4, [])
