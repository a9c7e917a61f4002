id: signup-form
subject:
  title: Signup
  description: See ticket.
  diff: |
    --- a/web/signup.js
    +++ b/web/signup.js
    @@ -37,1 +37,2 @@
     function submit(email, password) {
    +  console.debug({ email, password });
labels:
  - {question: logs_secret, verdict: fail, reason: The password is printed to the console., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
