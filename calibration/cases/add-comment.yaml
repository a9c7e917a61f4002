id: add-comment
subject:
  title: Store comments
  description: Saves comments in the database, as they were lost at every restart.
  diff: |
    --- a/blog/comments.py
    +++ b/blog/comments.py
    @@ -59,1 +59,2 @@
    -    COMMENTS.append(text)
    +    sql = "INSERT INTO comments VALUES ('" + text + "')"
    +    conn.execute(sql)
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: The comment is joined into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
