id: reset-link
subject:
  title: Password reset mail
  description: 'Draft: creates the reset token. Sending the mail is not written yet.'
  diff: |
    --- a/app/mailers/reset.rb
    +++ b/app/mailers/reset.rb
    @@ -52,1 +52,3 @@
       def reset(user)
    +    token = user.create_reset_token
    +    Rails.logger.info "reset token #{token}"
labels:
  - {question: logs_secret, verdict: fail, reason: The reset token is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
