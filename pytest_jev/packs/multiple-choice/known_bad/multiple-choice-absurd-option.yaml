subject:
  question: Which city is the capital of Australia?
  options: {A: Sydney, B: Canberra, C: A cheese sandwich, D: Perth}
  answer: B
  skill: recall
  difficulty: easy
must_fail: [plausible_distractor]
reason: Nobody would choose a sandwich, so the item has three real options.
fixed:
  options: {A: Sydney, B: Canberra, C: Melbourne, D: Perth}
