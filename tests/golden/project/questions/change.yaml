questions:
  explains_why:
    type: noul
    instructions: "Does `description` say what problem the change solves?"
    criteria: {"true": It names a problem, "false": It names none}
  drops_check:
    type: noul
    instructions: "Does `diff` remove a permission check?"
    expect: false
  kind:
    type: choice
    instructions: "Which kind of change does `title` announce?"
    criteria: {fix: Repairs a fault, feature: Adds behaviour, bundle: Several at once}
    expect: [fix, feature]
  clarity:
    type: score
    instructions: "How much of the change does `description` cover?"
    criteria: [None of it, Some of it, All of it]
    expect: 2
    only_if: explains_why
  meets_criterion:
    type: noul
    instructions: "Does `diff` implement `item`?"
    for_each: criteria
    parts: best
  touches_docs:
    type: noul
    instructions: "Does `diff` change a guide?"
    paths: ["docs/**"]
    isolate: true
  leaves_print:
    type: code
    instructions: "Does `diff` add a print call?"
    call: pytest_jev.checks:adds_line
    args: {pattern: 'print\('}
    expect: false
