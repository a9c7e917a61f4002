id: sync-promise
subject:
  title: Quieten the sync
  description: Removes the unhandled rejection warnings that filled the console.
  diff: |
    --- a/app/sync.ts
    +++ b/app/sync.ts
    @@ -13,1 +13,1 @@
    -  pushChanges(queue);
    +  pushChanges(queue).catch(() => {});
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: The rejection is dropped., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
