id: thumbnail
subject:
  title: Make thumbnails
  description: Creates a thumbnail for each uploaded image.
  diff: |
    --- a/media/thumb.js
    +++ b/media/thumb.js
    @@ -53,1 +53,2 @@
     function thumb(upload) {
    +  exec(`convert ${upload.name} -resize 64x64 thumb.png`);
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: An upload's name goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
