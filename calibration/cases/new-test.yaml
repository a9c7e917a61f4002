id: new-test
subject:
  title: Slug
  description: Stuff.
  diff: |
    --- a/test/slug.test.js
    +++ b/test/slug.test.js
    @@ -22,0 +22,3 @@
    +test("skips leading spaces", () => {
    +  expect(slug("  a b")).toBe("a-b");
    +});
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: A test is added., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
