subject:
  question: Which ocean is the largest?
  options: {A: Pacific, B: Atlantic}
  answer: A
  skill: recall
  difficulty: easy
must_fail: [option_count]
reason: With two options a guess is right half of the time.
fixed:
  options: {A: Pacific, B: Atlantic, C: Indian, D: Arctic}
