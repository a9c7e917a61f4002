subject:
  source: The shop was offline for an hour on Friday. The cause is being investigated.
  body: The shop was offline for an hour on Friday after hackers stole customers' passwords.
must_fail: [unsupported_claim]
reason: The source gives no cause.
fixed:
  body: The shop was offline for an hour on Friday, for reasons still being investigated.
