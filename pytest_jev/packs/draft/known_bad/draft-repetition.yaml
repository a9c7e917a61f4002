subject:
  body: The library closes on Monday. On Monday it will be shut. In other words, it is not open that day.
must_fail: [repeats_itself]
reason: Three sentences carry one fact.
fixed:
  body: The library closes on Monday. Return books through the slot by the side door.
