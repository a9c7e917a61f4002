id: login-query
subject:
  title: Find accounts by email
  description: Looks accounts up by email, since people forget their user names.
  diff: |
    --- a/src/AccountDao.java
    +++ b/src/AccountDao.java
    @@ -35,1 +35,2 @@
       ResultSet find(String email) {
    +    return stmt.executeQuery("SELECT * FROM account WHERE email='" + email + "'");
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: The email is joined into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
