id: cloud-keys
subject:
  title: Debug the nightly upload
  description: A stopgap to see which account the failing job uses. Will back this out afterwards.
  diff: |
    --- a/backup/upload.py
    +++ b/backup/upload.py
    @@ -44,1 +44,2 @@
         creds = session.get_credentials()
    +    print(creds.access_key, creds.secret_key)
labels:
  - {question: logs_secret, verdict: fail, reason: The secret access key is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
