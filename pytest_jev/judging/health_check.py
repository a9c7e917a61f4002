"""Sends one small request, to check that an engine answers and to learn which model it serves."""

from pytest_jev.core.answers import NoGrade
from pytest_jev.core.errors import InputError, SourceLocation
from pytest_jev.core.queries import QueryBuilder
from pytest_jev.core.questions import Question
from pytest_jev.core.subjects import Subject
from pytest_jev.engines.protocol import Engine
from pytest_jev.judging.batching import Request
from pytest_jev.judging.dispatcher import Dispatcher, Exchange
from pytest_jev.storage.budget import Budget


def check_engine_health(engine: Engine) -> Exchange:
    """Return the exchange, or raise `InputError` if it has no valid answer."""
    subject = Subject("ping", {"text": "Good morning."})
    question = Question("greets", "noul", "Is `text` a greeting?", SourceLocation(""))
    request = Request(subject.evidence, QueryBuilder(subject).build_queries(question), [])
    exchange = Dispatcher(engine, None, offline=False, budget=Budget()).dispatch_request(request, 0)[0]
    if isinstance(answer := exchange.answers.get(question.id, NoGrade(exchange.reply.error)), NoGrade):
        raise InputError(answer.cause)
    return exchange
