id: key-lookup
subject:
  title: Keys
  description: More work.
  diff: |
    --- a/api/keys.js
    +++ b/api/keys.js
    @@ -55,1 +55,3 @@
     async function owner(apiKey) {
    +  console.log("checking", apiKey);
    +  return db.query("SELECT owner FROM keys WHERE value = '" + apiKey + "'");
labels:
  - {question: logs_secret, verdict: fail, reason: 'The caller''s key is logged, and joined into SQL.', by: model}
  - {question: allows_injection, verdict: fail, reason: 'The caller''s key is logged, and joined into SQL.', by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
