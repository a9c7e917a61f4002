subject:
  question: Which planet is closest to the Sun?
  options: {A: Venus, B: Mars, C: Mercury, D: Earth}
  answer: A
  skill: recall
  difficulty: easy
must_fail: [key_correct]
reason: The key names Venus, and the answer is Mercury.
fixed:
  answer: C
