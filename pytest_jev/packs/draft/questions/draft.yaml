# Markdown drafts. `body` is the text below the front matter.
subjects: drafts/**/*.md
questions:
  overclaims:
    type: noul
    instructions: "Does `body` make an absolute promise, such as a guaranteed or perfect result?"
    expect: false

  vague_authority:
    type: noul
    instructions: "Does `body` rest a claim on unnamed experts or unnamed studies?"
    expect: false

  filler_opening:
    type: noul
    instructions: "Does `body` open with a cliché or a generic remark about the world?"
    expect: false

  repeats_itself:
    type: noul
    instructions: "Does `body` make the same point again in other words?"
    expect: false

  assistant_residue:
    type: noul
    instructions: "Does `body` contain a chat assistant's remarks to its user, such as an offer to revise the text?"
    expect: false

  concreteness:
    type: score
    instructions: "How concrete is `body`?"
    criteria:
      - Only general statements and buzzwords
      - Names a specific thing that happens
      - Gives specific steps, figures or examples
    expect: 1

  leaves_placeholder:
    type: code
    instructions: "Does `body` still have a placeholder?"
    call: pytest_jev.checks:contains_pattern
    args: {pattern: '\b(TODO|TBD|TK)\b|(?i:lorem ipsum|\[(insert |citation needed))'}
    expect: false
