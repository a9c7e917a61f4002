id: pin-library
subject:
  title: Upgrade the image library
  description: Upgrades the image library to get its fix for rotated photos.
  diff: |
    --- a/requirements.txt
    +++ b/requirements.txt
    @@ -37,1 +37,1 @@
    -pillow==10.2.0
    +pillow==10.3.0
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
