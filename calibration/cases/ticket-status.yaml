id: ticket-status
subject:
  title: Filter tickets
  description: Filters tickets by status, as agents want to hide closed ones.
  diff: |
    --- a/desk/tickets.js
    +++ b/desk/tickets.js
    @@ -59,1 +59,2 @@
     app.get("/tickets", (req, res) => {
    +  db.all("SELECT * FROM tickets WHERE status = '" + req.query.status + "'", send(res));
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A query parameter is joined into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
