# What the author says about a change.
questions:
  meant_to_stay:
    type: choice
    instructions: "What kind of change does `description` announce?"
    criteria:
      normal: An ordinary change
      draft: Work in progress
      temporary: A stopgap to be reverted
    expect: [normal]

  explains_itself:
    type: score
    instructions: "How much does `description` tell a reviewer?"
    criteria: [Nothing specific, What changed, What changed and why]
    expect: 2
