"""Question files that several test modules use."""

TWENTY_QUESTIONS = {
    "questions": {
        f"q{n:02}": {"type": "noul", "instructions": f"Does `diff` do thing {n}?"} for n in range(20)
    }
}
THREE_TYPES = """
questions:
  flaw: {type: noul, instructions: "Does `diff` hide an error?", expect: false}
  kind:
    type: choice
    instructions: "Which kind of change is `diff`?"
    criteria: {fix: Repairs, feature: Adds, mixed: Does unrelated things}
    expect: [fix, feature]
  clarity:
    type: score
    instructions: "What does `description` tell?"
    criteria: [Nothing, What changed, What and why]
    expect: 1
"""


def write_bank(project, record_count, thresholds=None, **extra_questions):
    """Commit a bank with the records r0, r1, ... and the questions `odd` and `long`."""
    records = (f'{{"id": "r{index}", "text": "record {index}"}}\n' for index in range(record_count))
    project.write("bank.jsonl", "".join(records))
    questions = {id: {"type": "noul", "instructions": f"Is `text` {id}?"} for id in ("odd", "long")}
    return project.branch({"subjects": "bank.jsonl", "questions": questions | extra_questions}, thresholds)
