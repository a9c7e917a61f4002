# Reviewed by the team.
engine: typesafe
model: jev-1.13.0
questions:
  drops_check:
    pass: 0.92  # set by hand
    on_hold: block
  kind: {gate: false}
composites:
  quality: {weights: {is_complete: 2, right_key: 1}, pass: 0.8, fail: 0.4}
