id: stock-update
subject:
  title: Hide stock errors
  description: Buyers saw an error page when the stock service was slow, so this catches the error.
  diff: |
    --- a/shop/Stock.php
    +++ b/shop/Stock.php
    @@ -62,1 +62,5 @@
    +    try {
             $stock->reserve($item);
    +    } catch (Exception $e) {
    +        // ignore
    +    }
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: The handler holds only a comment., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
