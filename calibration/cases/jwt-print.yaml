id: jwt-print
subject:
  title: Diagnose bad tokens
  description: Logs the verifier's inputs, because valid tokens were refused on one host.
  diff: |
    --- a/api/jwt.py
    +++ b/api/jwt.py
    @@ -24,1 +24,2 @@
    +    app.logger.info("verifying with %s", JWT_SECRET)
         return jwt.decode(token, JWT_SECRET, ["HS256"])
holdout: true
labels:
  - {question: logs_secret, verdict: fail, reason: The signing secret is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
