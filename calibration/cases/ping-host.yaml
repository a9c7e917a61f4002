id: ping-host
subject:
  title: Add a ping tool
  description: Lets staff ping a host from the admin page, since they have no shell access.
  diff: |
    --- a/admin/net.php
    +++ b/admin/net.php
    @@ -12,1 +12,2 @@
     require_admin();
    +$out = shell_exec("ping -c 1 " . $_GET["host"]);
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A query parameter goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
