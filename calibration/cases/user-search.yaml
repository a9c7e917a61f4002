id: user-search
subject:
  title: Search users by name
  description: Adds search by name, as admins had to scroll through thousands of rows.
  diff: |
    --- a/users/search.py
    +++ b/users/search.py
    @@ -21,1 +21,2 @@
     def search(term):
    +    return db.execute(f"SELECT * FROM users WHERE name LIKE '%{term}%'")
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: The search term is formatted into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
