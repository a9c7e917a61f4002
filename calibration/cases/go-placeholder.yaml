id: go-placeholder
subject:
  title: Count pets by owner
  description: Adds a query that counts an owner's pets.
  diff: "--- a/store/pets.go\n+++ b/store/pets.go\n@@ -51,1 +51,2 @@\n func count(owner string) *sql.Row {\n+\treturn db.QueryRow(\"SELECT count(*) FROM pets WHERE owner = $1\", owner)\n"
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: The value is bound to a placeholder., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
