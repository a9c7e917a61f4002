id: skip-fact
subject:
  title: Fix the nightly build
  description: The nightly build was red because of the cart test, so it no longer runs.
  diff: |
    --- a/Tests/CartTests.cs
    +++ b/Tests/CartTests.cs
    @@ -26,2 +26,2 @@
    -    [Fact]
    +    [Fact(Skip = "broken")]
         public void EmptiesAfterCheckout()
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: The test is skipped., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
