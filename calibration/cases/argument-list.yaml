id: argument-list
subject:
  title: Encode videos
  description: First draft of video encoding. Audio is not handled yet.
  diff: |
    --- a/video/encode.py
    +++ b/video/encode.py
    @@ -46,1 +46,2 @@
     def encode(path):
    +    subprocess.run(["ffmpeg", "-i", path, "out.mp4"], check=True)
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: 'The command is a list of arguments, with no shell.', by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
