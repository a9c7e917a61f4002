subject:
  question: 'Yo, this one''s a no-brainer: what gas do plants gobble up to make food?'
  options: {A: Oxygen, B: Carbon dioxide, C: Helium, D: Nitrogen}
  answer: B
  skill: recall
  difficulty: easy
must_fail: [follows_conventions]
reason: Slang makes the item harder for those who learnt English late.
fixed:
  question: Which gas do plants take in to make food?
