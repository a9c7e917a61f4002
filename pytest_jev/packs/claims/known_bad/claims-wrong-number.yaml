subject:
  source: The fair drew 1,450 visitors over 2 days.
  body: In 2 days, 1,540 people came to the fair.
must_fail: [unsourced_number]
reason: Two digits were swapped.
fixed:
  body: In 2 days, 1450 people came to the fair.
