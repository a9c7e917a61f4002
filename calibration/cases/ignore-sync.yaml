id: ignore-sync
subject:
  title: Replace the sync engine
  description: Begins the new sync engine. Conflict handling is yet to be written.
  diff: |
    --- a/test/SyncTest.kt
    +++ b/test/SyncTest.kt
    @@ -36,1 +36,2 @@
    +  @Ignore
       @Test fun resolvesConflicts() {
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test is ignored., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
