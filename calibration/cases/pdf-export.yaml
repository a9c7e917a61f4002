id: pdf-export
subject:
  title: Export as PDF
  description: Converts a page to a PDF named after its title.
  diff: |
    --- a/docs/export.py
    +++ b/docs/export.py
    @@ -48,1 +48,2 @@
     def export(page):
    +    subprocess.call(f"pandoc page.md -o {page.title}.pdf", shell=True)
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A page's title goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
