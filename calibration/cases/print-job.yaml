id: print-job
subject:
  title: Print a named file
  description: Sends the requested file to the printer.
  diff: |
    --- a/spool/print.c
    +++ b/spool/print.c
    @@ -49,0 +49,2 @@
    +    snprintf(cmd, sizeof cmd, "lpr %s", request->filename);
    +    system(cmd);
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A file name goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
