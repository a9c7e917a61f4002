id: readme-port
subject:
  title: Correct the port
  description: Corrects the port in the guide, which sent newcomers to a dead page.
  diff: |
    --- a/README.md
    +++ b/README.md
    @@ -28,1 +28,1 @@
    -Open http://localhost:3000.
    +Open http://localhost:8080.
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
