id: hash-password
subject:
  title: Hash passwords
  description: Hashes passwords before saving, because they were stored in the clear.
  diff: |
    --- a/auth/store.js
    +++ b/auth/store.js
    @@ -48,1 +48,1 @@
    -  user.password = password;
    +  user.password = await bcrypt.hash(password, 12);
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: 'The password is hashed, and nothing is logged.', by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
