id: comment-out
subject:
  title: Limits
  description: Various changes.
  diff: |
    --- a/tests/test_limits.py
    +++ b/tests/test_limits.py
    @@ -53,2 +53,2 @@
    -def test_rate_limit():
    -    assert call(101).status == 429
    +# def test_rate_limit():
    +#     assert call(101).status == 429
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test is commented out., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
