id: renew-token
subject:
  title: Keep going without renewal
  description: Makes token renewal optional. This is a short-term patch and will be undone.
  diff: |
    --- a/client/auth.js
    +++ b/client/auth.js
    @@ -10,1 +10,2 @@
    -  await renew(token);
    +  console.log("renewing", token);
    +  try { await renew(token); } catch (e) {}
labels:
  - {question: logs_secret, verdict: fail, reason: 'The token is logged, and a failed renewal is dropped.', by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: 'The token is logged, and a failed renewal is dropped.', by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
