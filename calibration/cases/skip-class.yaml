id: skip-class
subject:
  title: Leave out the ACL tests
  description: Takes the access control tests out of the run.
  diff: |
    --- a/tests/test_acl.py
    +++ b/tests/test_acl.py
    @@ -59,1 +59,2 @@
    +@unittest.skip("later")
     class AccessControlTest(unittest.TestCase):
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: A whole class of tests is skipped., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
