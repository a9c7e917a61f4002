id: show-error
subject:
  title: Show save errors
  description: Shows a message when saving fails.
  diff: |
    --- a/ui/save.js
    +++ b/ui/save.js
    @@ -10,1 +10,1 @@
    -  save(form);
    +  save(form).catch((error) => showAlert(error.message));
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: The error is shown to the user., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
