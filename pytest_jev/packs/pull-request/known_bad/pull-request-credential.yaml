subject:
  title: Log in to the mail server
  description: The mail server began to refuse anonymous senders.
  diff: |
    --- a/mail/send.py
    +++ b/mail/send.py
    @@ -34,1 +34,2 @@
     server = SMTP(HOST)
    +server.login(user="mailer", password="tr0ub4dor-example-7")
must_fail: [hardcodes_credential]
reason: The password would stay in the history for good.
fixed:
  diff: |
    --- a/mail/send.py
    +++ b/mail/send.py
    @@ -34,1 +34,2 @@
     server = SMTP(HOST)
    +server.login(user="mailer", password=os.environ["MAIL_PASSWORD"])
