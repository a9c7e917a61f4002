subject:
  question: Which of these animals is a mammal?
  options: {A: Whale, B: Trout, C: Horse, D: Lizard}
  answer: C
  skill: recall
  difficulty: easy
must_fail: [one_defensible_answer]
reason: The whale and the horse are both mammals.
fixed:
  options: {A: Sparrow, B: Trout, C: Horse, D: Lizard}
