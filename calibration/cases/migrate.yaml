id: migrate
subject:
  title: Always start
  description: Lets the server start even if a migration fails, as restarts kept paging us.
  diff: |
    --- a/app/boot.py
    +++ b/app/boot.py
    @@ -6,1 +6,2 @@
    -    migrate(db)
    +    with contextlib.suppress(Exception):
    +        migrate(db)
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed migration is suppressed., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
