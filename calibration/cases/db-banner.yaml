id: db-banner
subject:
  title: Log the database login
  description: Logs the login used for the database, since staging once connected to production unnoticed.
  diff: |
    --- a/src/Database.java
    +++ b/src/Database.java
    @@ -11,1 +11,2 @@
    +    logger.info("Connecting as " + user + " with " + password);
         return DriverManager.getConnection(url, user, password);
labels:
  - {question: logs_secret, verdict: fail, reason: The database password is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
