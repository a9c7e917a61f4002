id: log-grep
subject:
  title: Logs page
  description: As discussed.
  diff: |
    --- a/tools/logs.rb
    +++ b/tools/logs.rb
    @@ -46,1 +46,2 @@
     get "/logs" do
    +  `grep #{params[:q]} app.log`
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A parameter goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
