id: tag-filter
subject:
  title: Filter posts by tag
  description: Work in progress on the tag filter; several tags do not work yet.
  diff: |
    --- a/app/models/post.rb
    +++ b/app/models/post.rb
    @@ -34,1 +34,2 @@
       def self.tagged(params)
    +    where("tag = '#{params[:tag]}'")
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A parameter is interpolated into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
