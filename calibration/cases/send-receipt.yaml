id: send-receipt
subject:
  title: Unblock the queue
  description: A temporary workaround while the mail host is down. Revert when it is back.
  diff: |
    --- a/app/jobs/receipt.rb
    +++ b/app/jobs/receipt.rb
    @@ -54,2 +54,4 @@
         Mailer.receipt(order).deliver
    +  rescue StandardError
    +    nil
       end
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: Any error is rescued and dropped., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
