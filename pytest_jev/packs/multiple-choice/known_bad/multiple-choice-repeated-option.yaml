subject:
  question: Which organ pumps blood?
  options: {A: Heart, B: Liver, C: Lung, D: Liver}
  answer: A
  skill: recall
  difficulty: easy
must_fail: [duplicate_options]
reason: B and D are the same.
fixed:
  options: {A: Heart, B: Liver, C: Lung, D: Kidney}
