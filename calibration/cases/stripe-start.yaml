id: stripe-start
subject:
  title: Show settings at start
  description: Prints the payment settings when the server starts.
  diff: |
    --- a/src/pay.js
    +++ b/src/pay.js
    @@ -15,1 +15,2 @@
     const key = process.env.PAYMENT_SECRET_KEY;
    +console.log("payment key:", key);
labels:
  - {question: logs_secret, verdict: fail, reason: The payment key is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
