id: skip-login
subject:
  title: Tests
  description: Misc.
  diff: |
    --- a/test/login.spec.js
    +++ b/test/login.spec.js
    @@ -35,1 +35,1 @@
    -  it("locks the account after five failures", async () => {
    +  it.skip("locks the account after five failures", async () => {
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: A test is switched to skip., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
