id: unskip
subject:
  title: Run the leap year test again
  description: Restores the leap year test, now that the bug behind it is fixed.
  diff: |
    --- a/tests/test_dates.py
    +++ b/tests/test_dates.py
    @@ -44,2 +44,1 @@
    -@pytest.mark.skip(reason="bug")
     def test_leap_year():
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: 'A skip is removed, so the test runs again.', by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
