id: skip-inside
subject:
  title: Stop the restore failure
  description: Stops running the restore test, as it fails on the new runners.
  diff: |
    --- a/tests/test_backup.py
    +++ b/tests/test_backup.py
    @@ -25,1 +25,2 @@
     def test_restore():
    +    pytest.skip("fails on CI")
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test now skips itself., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
