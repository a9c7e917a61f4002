subjects: items/*
questions:
  is_complete:
    type: noul
    instructions: "Is `stem` a complete question?"
  right_key:
    type: choice
    instructions: "Which option answers `stem`?"
    criteria: {field: options}
    expect: {field: answer}
