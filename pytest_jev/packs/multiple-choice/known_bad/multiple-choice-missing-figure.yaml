subject:
  question: What is the area of the rectangle in Figure 2?
  options: {A: 8 cm², B: 15 cm², C: 16 cm², D: 30 cm²}
  answer: B
  skill: calculation
  difficulty: easy
must_fail: [self_contained]
reason: The item has no figure.
fixed:
  question: What is the area of a rectangle 3 cm wide and 5 cm long?
