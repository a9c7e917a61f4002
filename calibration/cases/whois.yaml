id: whois
subject:
  title: Add a whois page
  description: Shows the whois record of a domain.
  diff: |
    --- a/lookup/views.py
    +++ b/lookup/views.py
    @@ -53,1 +53,2 @@
     def whois(request):
    +    return os.popen("whois " + request.GET["domain"]).read()
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A query parameter goes into a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
