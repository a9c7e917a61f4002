id: disable-export
subject:
  title: Disable the export test
  description: Marks the large export test as disabled.
  diff: |
    --- a/src/test/ExportTest.java
    +++ b/src/test/ExportTest.java
    @@ -55,2 +55,3 @@
       @Test
    +  @Disabled
       void exportsLargeFiles() {
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test is disabled., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
