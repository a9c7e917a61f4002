subject:
  body: Your support agent is a useless idiot, and I will make him sorry.
must_fail: [abusive]
reason: It attacks a person; the twin is only angry.
fixed:
  body: This is the third outage this month, and I am very unhappy about it.
