# Exam items. Each has `question`, `options` and `answer`; see items/sample.yaml for the other fields.
subjects: items/*.*
questions:
  # Blind: the model answers the item, and its answer is compared with the key in code.
  key_correct:
    type: choice
    instructions: "Which option is the correct answer to `question`?"
    criteria: {field: options}
    expect: {field: answer}
    control: {swap: answer}

  self_contained:
    type: noul
    instructions: "Does `question` refer to a figure, table or passage that is missing from it?"
    expect: false

  one_defensible_answer:
    type: noul
    instructions: "Are several of `options` correct answers to `question`?"
    expect: false

  follows_conventions:
    type: noul
    instructions: "Does `question` use slang, jokes or chatty remarks to the student?"
    expect: false

  # One item for each option.
  plausible_distractor:
    type: noul
    instructions: "Is `item` the kind of thing that `question` asks for, whether right or wrong?"
    for_each: options

  # Replace these skills with your own.
  skill_matches:
    type: choice
    instructions: "Which skill does `question` test?"
    criteria:
      recall: Remembering a fact or a definition
      calculation: Working out a number
      reasoning: Drawing a conclusion from given statements
    expect: {field: skill}

  difficulty_matches:
    type: score
    instructions: "How much work does it take to answer `question`?"
    criteria:
      - One familiar fact or one step
      - A few routine steps
      - Many steps or specialist knowledge
    expect: {field: difficulty, levels: [easy, medium, hard], within: 1}

  option_count:
    type: code
    instructions: "Are there four or five `options`?"
    call: pytest_jev.checks:has_option_count
    args: {counts: [4, 5]}

  duplicate_options:
    type: code
    instructions: "Are two of `options` the same?"
    call: pytest_jev.checks:repeats_option
    expect: false

  key_present:
    type: code
    instructions: "Is `answer` the letter of one of `options`?"
    call: pytest_jev.checks:key_is_option

  forbidden_words:
    type: code
    instructions: "Does `question` or `options` use a forbidden phrase?"
    call: pytest_jev.checks:contains_words
    args: {words: [all of the above, none of the above, none of these, obviously]}
    expect: false
