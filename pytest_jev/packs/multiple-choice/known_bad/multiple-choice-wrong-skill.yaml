subject:
  question: A train travels 180 km in 3 hours. What is its average speed?
  options: {A: 45 km/h, B: 60 km/h, C: 90 km/h, D: 540 km/h}
  answer: B
  skill: recall
  difficulty: easy
must_fail: [skill_matches]
reason: The item is arithmetic, and is filed under recall.
fixed:
  skill: calculation
