subject:
  body: Our holistic platform empowers teams to unlock synergies and drive value.
must_fail: [concreteness]
reason: It does not say what the product does.
fixed:
  body: The planner shows who is on call this week, and texts the next person if an alert waits 5 minutes.
