id: remove-log
subject:
  title: Stop logging the key
  description: Removes a line that leaked the API key into the logs.
  diff: |
    --- a/src/client.js
    +++ b/src/client.js
    @@ -24,2 +24,1 @@
    -  console.log("key", apiKey);
       return new Client(apiKey);
labels:
  - {question: logs_secret, verdict: pass, reason: The line that logged the key is removed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
