id: upload-photo
subject:
  title: Upload photos
  description: 'Uploads the photo. Incomplete: the progress bar and retries are still missing.'
  diff: |
    --- a/ios/Upload.swift
    +++ b/ios/Upload.swift
    @@ -37,1 +37,2 @@
     func send(_ photo: Photo) {
    +    do { try client.upload(photo) } catch { }
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: fail, reason: A failed upload has an empty handler., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
