id: rename-test
subject:
  title: Cart
  description: Nits.
  diff: |
    --- a/tests/test_cart.py
    +++ b/tests/test_cart.py
    @@ -61,2 +61,2 @@
    -def test_1():
    +def test_empty_cart_costs_nothing():
         assert total([]) == 0
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: The test is renamed and still runs., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
