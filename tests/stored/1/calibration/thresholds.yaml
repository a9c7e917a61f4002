# Proposed by calibration run 2027-01-04-7a2745. Only ready questions gate.
engine: typesafe
model: jev-1.13.0
defaults:
  risk: 0.5
  on_hold: block
questions:
  names_owner:
    gate: true
    pass: 0.95  # 2027-01-04, jev-1.13.0, 2 cases, agreement 100%, 0 of 1 bad ones passed
    fail: 0.71  # 2027-01-04, jev-1.13.0, 2 cases, agreement 100%, 0 of 1 good ones failed
    run: 2027-01-04-7a2745
