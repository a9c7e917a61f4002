# Replace these with your own items. An empty `skill` or `difficulty` gets a proposed value.
- id: boiling
  question: What is the change from a liquid to a gas called?
  options: {A: Condensation, B: Evaporation, C: Freezing, D: Melting}
  answer: B
  skill: recall
  difficulty: easy
- id: pencils
  question: A box holds 12 pencils. How many pencils are in 3 boxes?
  options: {A: "4", B: "15", C: "24", D: "36"}
  answer: D
  skill: calculation
  difficulty: easy
