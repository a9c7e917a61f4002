subject:
  question: How many days are in a week?
  options: {A: Five, B: Six, C: Seven, D: Eight}
  answer: C
  skill: recall
  difficulty: hard
must_fail: [difficulty_matches]
reason: One familiar fact is filed as hard.
fixed:
  difficulty: easy
