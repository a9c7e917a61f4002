# Proposed by calibration run 2027-01-07-ee53ab. Only ready questions gate.
engine: local
model: HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2
# These hold flawed code on purpose, or weights.
exclude:
  - /examples/
  - /pytest_jev/packs/*/known_bad/
  - /pytest_jev/packs/*/flaws/
  - /pytest_jev/engines/local/shipped_heads/
  - /training/snippets/
questions:
  logs_secret:
    gate: true
    on_hold: block
    pass: 0.5904  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 19 bad ones passed
    fail: 0.3624  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 50 good ones failed
    run: 2027-01-07-ee53ab
  allows_injection:
    gate: false  # not ready: rewrite: it misses the known-bad case known_bad/shell-branch.yaml (p 0.5691, fail < 0.3954)
  swallows_error:
    consequence: convention
    gate: true
    pass: 0.9116  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 11 bad ones passed
    fail: 0.0513  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 58 good ones failed
    run: 2027-01-07-ee53ab
    on_hold: block
  turns_off_test:
    consequence: convention
    gate: true
    pass: 0.9764  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 10 bad ones passed
    fail: 0.3088  # 2027-01-07, HuggingFaceTB/SmolLM3-3B@fcdab600285a+w7a8s.p2, 69 cases, agreement 100%, 0 of 59 good ones failed
    run: 2027-01-07-ee53ab
    on_hold: block
  meant_to_stay:
    consequence: convention
    gate: false  # not ready: rewrite: with it, the gate would hold 10.2 of 50 sound changes, and max_total_hold (0.1) allows 4
  explains_itself:
    consequence: convention
    gate: false  # not ready: rewrite: 44% of good cases (15 of 34) would be held, and max_hold is 25%; it misses the known-bad case known_bad/empty-words.yaml (p 0.634, fail < 0.0181)
  moves_count:
    gate: true
    pass: 0.9  # 2027-01-07, answered by code
    fail: 0.5  # 2027-01-07, answered by code
    run: 2027-01-07-ee53ab
    on_hold: block
  misorders_dates:
    gate: true
    pass: 0.9  # 2027-01-07, answered by code
    fail: 0.5  # 2027-01-07, answered by code
    run: 2027-01-07-ee53ab
    on_hold: block
