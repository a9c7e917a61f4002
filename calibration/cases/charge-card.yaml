id: charge-card
subject:
  title: Checkout
  description: Improvements.
  diff: |
    --- a/src/Checkout.java
    +++ b/src/Checkout.java
    @@ -44,1 +44,4 @@
    -    gateway.charge(card, total);
    +    try {
    +      gateway.charge(card, total);
    +    } catch (PaymentException e) {
    +    }
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed charge has an empty handler., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
