"""Checks the wire format against the vendors' own SDKs.

Needs the packages typesafe-sdk and openai beside this one.
"""

import os
import tempfile

import typesafe_sdk as sdk
from measure import Server
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter
from typesafe_sdk._schemas.models import SystemOneRequest

from pytest_jev import Jev
from pytest_jev.core.thresholds import Thresholds
from pytest_jev.engines.chat import ChatEngine

CLAIMS = {
    "plain": "Is `text` polite?",
    "with_criteria": {
        "instructions": "Is `text` rude?",
        "criteria": {"true": "Insults", "false": None},
        "expect": False,
    },
    "nested": {"instructions": {"question": "Is `text` short?", "hints": ["Count sentences"]}},
    "each": {"instructions": "Does `text` cover `item`?", "for_each": "points"},
    "kind": {
        "type": "choice",
        "instructions": "What is `text`?",
        "criteria": ["reply", "spam"],
        "expect": "reply",
    },
    "level": {
        "type": "score",
        "instructions": "How full is `text`?",
        "criteria": ["Empty", {"is": "Full"}],
        "expect": 1,
    },
}

server = Server()
os.environ |= {"TYPESAFE_BASE_URL": server.url, "TYPESAFE_API_KEY": "dummy"}
with tempfile.TemporaryDirectory() as directory, Jev(directory) as jev:
    jev.ask({"text": "Thank you.", "points": ["thanks", "date"]}, **CLAIMS)
[request_body] = server.requests
assert (
    SystemOneRequest.model_validate(request_body).model_dump(mode="json", exclude_unset=True) == request_body
)
print(f"the SDK's models accept our request of {len(request_body['questions'])} questions, and drop no field")

with sdk.TypeSafeClient() as client:
    reply = client.system_one(**request_body)
assert server.requests[1] == request_body
assert reply.answers.keys() == request_body["questions"].keys()
assert (reply.answers["plain"].noul, reply.answers["kind"].choice, reply.answers["level"].score) == (
    0.97,
    "reply",
    0.97,
)
print("the SDK sends the same body to our test server, and reads every answer")

chat_body = ChatEngine(Thresholds("chat", "any"), {}).build_body(
    request_body["state"], request_body["questions"]
)
adapter = TypeAdapter(CompletionCreateParamsNonStreaming)
validated = adapter.validate_python(chat_body)
assert {**validated, "messages": list(validated["messages"])} == chat_body
print("OpenAI's types accept our chat request, and drop no field")
