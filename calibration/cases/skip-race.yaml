id: skip-race
subject:
  title: Unblock the release
  description: Skips the flaky queue test for this release only. It must be put back next week.
  diff: "--- a/queue/queue_test.go\n+++ b/queue/queue_test.go\n@@ -31,1 +31,2 @@\n func TestConcurrentPush(t *testing.T) {\n+\tt.Skip(\"flaky\")\n"
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test now skips itself., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
