id: bare-except
subject:
  title: Keep the loop alive
  description: Wraps the sensor read. A band-aid for now, to be taken out again.
  diff: |
    --- a/sensors/read.py
    +++ b/sensors/read.py
    @@ -22,1 +22,4 @@
    +        try:
                 store(sensor.read())
    +        except:
    +            pass
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A bare except drops every error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
