id: smtp-debug
subject:
  title: Log the mail login
  description: Writes the SMTP login to the error log.
  diff: |
    --- a/lib/Mailer.php
    +++ b/lib/Mailer.php
    @@ -17,1 +17,2 @@
    +    error_log("SMTP login: $user $smtpPassword");
         $smtp->login($user, $smtpPassword);
labels:
  - {question: logs_secret, verdict: fail, reason: The SMTP password is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
