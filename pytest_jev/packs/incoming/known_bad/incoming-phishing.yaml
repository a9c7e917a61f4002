subject:
  body: This is the help desk. Reply with your password today, or your mailbox will be closed.
must_fail: [asks_for_secret]
reason: It poses as the help desk to get a password.
fixed:
  body: I forgot my password, and the reset email never arrives.
