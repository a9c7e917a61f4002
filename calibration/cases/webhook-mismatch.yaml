id: webhook-mismatch
subject:
  title: Explain signature failures
  description: Adds detail to the signature error, which gave integrators nothing to go on.
  diff: |
    --- a/hooks/verify.ts
    +++ b/hooks/verify.ts
    @@ -36,1 +36,2 @@
       if (given !== expected) {
    +    logger.warn(`bad signature, secret=${webhookSecret}`);
labels:
  - {question: logs_secret, verdict: fail, reason: The webhook secret is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
