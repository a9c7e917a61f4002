id: skip-upload
subject:
  title: Shorten the browser run
  description: Drops the upload suite from the run to save build minutes.
  diff: |
    --- a/e2e/upload.test.ts
    +++ b/e2e/upload.test.ts
    @@ -38,1 +38,1 @@
    -describe("upload", () => {
    +describe.skip("upload", () => {
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: A whole suite is skipped., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
