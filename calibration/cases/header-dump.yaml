id: header-dump
subject:
  title: Log rejected calls
  description: Logs calls that the upstream rejects, so that we can answer partners' complaints.
  diff: |
    --- a/gateway/proxy.py
    +++ b/gateway/proxy.py
    @@ -41,1 +41,2 @@
         if reply.status == 401:
    +        logger.error("rejected: %s", request.headers["Authorization"])
labels:
  - {question: logs_secret, verdict: fail, reason: The Authorization header holds the caller's credential., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
