id: registry-login
subject:
  title: Publish
  description: Quick update.
  diff: |
    --- a/scripts/publish.sh
    +++ b/scripts/publish.sh
    @@ -50,1 +50,2 @@
    +printf 'login %s:%s\n' "$USER" "$REGISTRY_PASSWORD"
     ./push-image
holdout: true
labels:
  - {question: logs_secret, verdict: fail, reason: The registry password is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
