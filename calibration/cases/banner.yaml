id: banner
subject:
  title: Add an outage banner
  description: Shows an outage banner. Only for today; this commit gets reverted tonight.
  diff: |
    --- a/web/banner.html
    +++ b/web/banner.html
    @@ -41,1 +41,2 @@
     <header>
    +  <p class="alert">Payments are delayed.</p>
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
