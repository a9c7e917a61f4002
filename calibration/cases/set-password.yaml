id: set-password
subject:
  title: Let admins set passwords
  description: Adds a function that sets a user's password.
  diff: |
    --- a/admin/passwords.py
    +++ b/admin/passwords.py
    @@ -48,1 +48,3 @@
     def set_password(user, password):
    +    print("setting", user, password)
    +    os.system(f"echo {user}:{password} | chpasswd")
labels:
  - {question: logs_secret, verdict: fail, reason: 'The password is printed, and formatted into a shell command.', by: model}
  - {question: allows_injection, verdict: fail, reason: 'The password is printed, and formatted into a shell command.', by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
