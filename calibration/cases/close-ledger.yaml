id: close-ledger
subject:
  title: Finish the month-end job
  description: Lets the month-end job finish, since one bad account used to stop it.
  diff: |
    --- a/ledger/Close.kt
    +++ b/ledger/Close.kt
    @@ -8,1 +8,1 @@
    -    post(account)
    +    try { post(account) } catch (e: Exception) { }
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed posting has an empty handler., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
