id: login-audit
subject:
  title: Record failed logins
  description: Logs each failed login, because support cannot tell why people are locked out.
  diff: |
    --- a/auth/login.py
    +++ b/auth/login.py
    @@ -40,2 +40,3 @@
         if not user.check(password):
    +        log.warning("bad login %s / %s", name, password)
             return None
labels:
  - {question: logs_secret, verdict: fail, reason: The password goes to the log., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
