subject:
  source: The council rejected the car park plan on Tuesday, citing flood risk.
  body: The council approved the car park plan on Tuesday.
must_fail: [unsupported_claim]
reason: The source says that the plan was rejected.
fixed:
  body: The council turned down the car park plan on Tuesday.
