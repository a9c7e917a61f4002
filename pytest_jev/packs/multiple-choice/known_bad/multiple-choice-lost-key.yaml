subject:
  question: Which metal is liquid at room temperature?
  options: {A: Iron, B: Copper, C: Tin, D: Mercury}
  answer: E
  skill: recall
  difficulty: easy
must_fail: [key_present]
reason: Option E was deleted, and the key still names it.
fixed:
  answer: D
