id: parse-settings
subject:
  title: Survive bad settings
  description: A damaged settings file gave a blank screen, so the parse error is now caught.
  diff: |
    --- a/src/settings.js
    +++ b/src/settings.js
    @@ -26,1 +26,3 @@
    -  settings = JSON.parse(raw);
    +  try {
    +    settings = JSON.parse(raw);
    +  } catch (_) {}
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: The parse error has an empty handler., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
