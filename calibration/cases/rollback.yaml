id: rollback
subject:
  title: Roll back failed transfers
  description: Rolls back when a transfer fails, since money could leave one account only.
  diff: |
    --- a/bank/transfer.rb
    +++ b/bank/transfer.rb
    @@ -29,1 +29,4 @@
         move(from, to, amount)
    +  rescue => error
    +    rollback
    +    raise error
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: The error is raised again after the rollback., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
