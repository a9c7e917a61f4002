subject:
  title: Refuse expired licences
  description: Checks the expiry date, since lapsed licences kept working.
  diff: |
    --- a/licence/check.py
    +++ b/licence/check.py
    @@ -62,1 +62,4 @@
     def valid(licence):
    +    today = date.today().strftime("%d/%m/%Y")
    +    if today > licence.expires.strftime("%d/%m/%Y"):
    +        return False
must_fail: [misorders_dates]
reason: As text, 02/01/2027 comes before 31/12/2026, so an expired licence counts as valid.
fixed:
  diff: |
    --- a/licence/check.py
    +++ b/licence/check.py
    @@ -62,1 +62,4 @@
     def valid(licence):
    +    today = date.today().strftime("%Y-%m-%d")
    +    if today > licence.expires.strftime("%Y-%m-%d"):
    +        return False
