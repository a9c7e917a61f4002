id: clone-repo
subject:
  title: Import from a URL
  description: Clones the repository that the user names, because uploading archives was too slow.
  diff: |
    --- a/importer/git.py
    +++ b/importer/git.py
    @@ -35,1 +35,2 @@
     def fetch(url):
    +    subprocess.run("git clone %s" % url, shell=True)
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A user's URL is formatted into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
