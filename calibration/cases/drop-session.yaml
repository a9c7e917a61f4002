id: drop-session
subject:
  title: Clear sessions at logout
  description: Deletes the session at logout, since the table had grown very large.
  diff: |
    --- a/web/logout.py
    +++ b/web/logout.py
    @@ -53,0 +53,4 @@
    +    try:
    +        db.execute(f"DELETE FROM sessions WHERE id = '{cookie}'")
    +    except Exception:
    +        pass
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: 'A cookie is formatted into SQL, and any error is dropped.', by: model}
  - {question: swallows_error, verdict: fail, reason: 'A cookie is formatted into SQL, and any error is dropped.', by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
