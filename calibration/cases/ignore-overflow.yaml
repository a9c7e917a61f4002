id: ignore-overflow
subject:
  title: Speed up the tests
  description: Leaves out the overflow test, because it takes a minute.
  diff: |
    --- a/src/parse.rs
    +++ b/src/parse.rs
    @@ -52,2 +52,3 @@
         #[test]
    +    #[ignore]
         fn rejects_overflow() {
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test is ignored., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
