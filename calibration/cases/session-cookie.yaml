id: session-cookie
subject:
  title: Log new sessions
  description: Logs each new session to help count concurrent users for licensing.
  diff: |
    --- a/Web/Session.cs
    +++ b/Web/Session.cs
    @@ -16,1 +16,2 @@
         var token = NewSessionToken();
    +    _log.LogInformation("Session {Token} started", token);
labels:
  - {question: logs_secret, verdict: fail, reason: The session token is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
