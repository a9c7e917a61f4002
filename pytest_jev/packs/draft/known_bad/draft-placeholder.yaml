subject:
  body: The team plan costs [insert price] a month.
must_fail: [leaves_placeholder]
reason: The price was never filled in.
fixed:
  body: The team plan costs $12 a month.
