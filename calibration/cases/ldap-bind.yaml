id: ldap-bind
subject:
  title: Sign in through LDAP
  description: Starts on LDAP sign-in. Groups are not done, so this is not ready for use.
  diff: "--- a/dir/ldap.go\n+++ b/dir/ldap.go\n@@ -26,0 +26,2 @@\n+\tfmt.Println(\"bind\", dn, password)\n+\treturn conn.Bind(dn, password)\n"
holdout: true
labels:
  - {question: logs_secret, verdict: fail, reason: The bind password is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
