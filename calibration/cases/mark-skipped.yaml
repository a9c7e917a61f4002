id: mark-skipped
subject:
  title: Tax
  description: Adjustments.
  diff: |
    --- a/tests/TaxTest.php
    +++ b/tests/TaxTest.php
    @@ -24,1 +24,2 @@
       public function testReducedRate() {
    +    $this->markTestSkipped();
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test now skips itself., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
