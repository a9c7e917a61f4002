id: log-expiry
subject:
  title: Log token expiry
  description: Logs when the cached token will expire.
  diff: "--- a/oauth/cache.go\n+++ b/oauth/cache.go\n@@ -35,1 +35,2 @@\n \tcache.Put(tok)\n+\tlog.Printf(\"token expires at %s\", tok.Expiry)\n"
labels:
  - {question: logs_secret, verdict: pass, reason: Only the time of expiry is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
