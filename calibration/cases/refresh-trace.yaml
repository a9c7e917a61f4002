id: refresh-trace
subject:
  title: Trace token refresh
  description: Temporary tracing to find why sessions drop. To be reverted on Monday.
  diff: "--- a/oauth/refresh.go\n+++ b/oauth/refresh.go\n@@ -46,1 +46,2 @@\n \ttok, err := source.Token()\n+\tlog.Printf(\"refreshed: %s\", tok.AccessToken)\n"
labels:
  - {question: logs_secret, verdict: fail, reason: The access token is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
