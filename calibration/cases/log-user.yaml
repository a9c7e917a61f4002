id: log-user
subject:
  title: Log password changes
  description: Logs who changed their password, which the auditors require.
  diff: |
    --- a/auth/views.py
    +++ b/auth/views.py
    @@ -61,1 +61,2 @@
         user.set_password(password)
    +    log.info("password changed for user %s", user.id)
labels:
  - {question: logs_secret, verdict: pass, reason: Only the user's id is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
