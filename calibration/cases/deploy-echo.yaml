id: deploy-echo
subject:
  title: Deploy script
  description: Minor tweaks.
  diff: |
    --- a/ci/deploy.sh
    +++ b/ci/deploy.sh
    @@ -32,1 +32,2 @@
    +echo "Using token $DEPLOY_TOKEN"
     ./upload dist/
labels:
  - {question: logs_secret, verdict: fail, reason: The deploy token is echoed to the build log., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
