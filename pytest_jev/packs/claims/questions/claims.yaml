# A draft against its source: claims/NAME.md is checked against claims/NAME.source.txt.
subjects: claims/**/*.md
evidence:
  source: "{dir}/{stem}.source.txt"
questions:
  # One question about the whole text: a sentence on its own loses what "it" and "then" refer to.
  unsupported_claim:
    type: noul
    instructions: "Does `body` make a claim that contradicts or goes beyond `source`?"
    expect: false
    control: {swap: source}

  unsourced_number:
    type: code
    instructions: "Does `body` give a number that is missing from `source`?"
    call: pytest_jev.checks:has_unsourced_number
    expect: false
