id: fragment  # kept as typed
stem: FIXME The capital of
options: {A: Paris, B: Rome}
answer: A
