id: save-draft
subject:
  title: Stop crashes on save
  description: Stops the editor from crashing when the disk is full.
  diff: |
    --- a/editor/save.py
    +++ b/editor/save.py
    @@ -27,1 +27,4 @@
    -    path.write_text(text)
    +    try:
    +        path.write_text(text)
    +    except OSError:
    +        pass
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed save is dropped without a word., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
