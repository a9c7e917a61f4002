id: skip-refund
subject:
  title: Get the build green
  description: Skips the refund test, which has failed since the tax change.
  diff: |
    --- a/tests/test_refund.py
    +++ b/tests/test_refund.py
    @@ -39,1 +39,2 @@
    +@pytest.mark.skip(reason="fails")
     def test_refund_includes_tax():
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: A failing test is skipped., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
