id: audit-write
subject:
  title: Audit
  description: Update code.
  diff: |
    --- a/Audit/Writer.cs
    +++ b/Audit/Writer.cs
    @@ -10,1 +10,1 @@
    -    store.Append(entry);
    +    try { store.Append(entry); } catch { }
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed audit write has an empty handler., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
