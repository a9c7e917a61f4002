id: unpack
subject:
  title: Unpack uploads
  description: Early sketch of unpacking archives, for comments only. Please do not merge.
  diff: "--- a/cmd/unpack.go\n+++ b/cmd/unpack.go\n@@ -60,1 +60,2 @@\n func unpack(name string) error {\n+\treturn exec.Command(\"sh\", \"-c\", \"tar xf \"+name).Run()\n"
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: An archive's name goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
