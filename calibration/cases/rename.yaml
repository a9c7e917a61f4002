id: rename
subject:
  title: Rename r to radius
  description: Renames the parameter r to radius.
  diff: |
    --- a/geo/area.py
    +++ b/geo/area.py
    @@ -33,2 +33,2 @@
    -def area(r):
    -    return pi * r**2
    +def area(radius):
    +    return pi * radius**2
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
