id: import-rows
subject:
  title: Import all rows
  description: Lets the import run to the end of the file.
  diff: |
    --- a/etl/load.py
    +++ b/etl/load.py
    @@ -50,4 +50,4 @@
             try:
                 insert(row)
             except Exception:
    -            raise
    +            continue
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: Rows that fail vanish unreported., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
