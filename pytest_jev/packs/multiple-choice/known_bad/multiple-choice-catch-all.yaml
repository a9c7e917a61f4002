subject:
  question: Which shape has three sides?
  options: {A: Square, B: Triangle, C: Circle, D: All of the above}
  answer: B
  skill: recall
  difficulty: easy
must_fail: [forbidden_words]
reason: A catch-all option can be ruled out without knowing the subject.
fixed:
  options: {A: Square, B: Triangle, C: Circle, D: Pentagon}
