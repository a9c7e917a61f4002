id: wrap-error
subject:
  title: Name the broken file
  description: Adds the file's name to parse errors, since users could not tell which file was wrong.
  diff: |
    --- a/config/load.py
    +++ b/config/load.py
    @@ -55,1 +55,4 @@
    +    try:
             return json.loads(text)
    +    except ValueError as error:
    +        raise ConfigError(path) from error
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: The error is raised again with more detail., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
