id: bind-query
subject:
  title: Bind the author's name
  description: Binds the name as a parameter, because O'Brien broke the query.
  diff: |
    --- a/books/find.py
    +++ b/books/find.py
    @@ -28,1 +28,1 @@
    -    cur.execute(f"SELECT * FROM books WHERE author = '{name}'")
    +    cur.execute("SELECT * FROM books WHERE author = %s", [name])
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: Formatting is replaced with a bound parameter., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
