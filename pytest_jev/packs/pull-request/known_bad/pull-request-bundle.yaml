subject:
  title: Round the total, and more
  description: Rounds the cart total. Also adds a dark theme, and moves email to another provider.
  diff: |
    --- a/shop/cart.py
    +++ b/shop/cart.py
    @@ -57,2 +57,2 @@
     def total(items):
    -    return sum(items)
    +    return round(sum(items), 2)
    --- a/shop/settings.py
    +++ b/shop/settings.py
    @@ -32,2 +32,2 @@
    -THEMES = ["light"]
    -MAILER = "smtp"
    +THEMES = ["light", "dark"]
    +MAILER = "relay"
must_fail: [single_purpose]
reason: Three unrelated changes cannot be reviewed or reverted apart.
fixed:
  title: Round the total
  description: Rounds the cart total, which showed as 9.989999 on the checkout page.
  diff: |
    --- a/shop/cart.py
    +++ b/shop/cart.py
    @@ -57,2 +57,2 @@
     def total(items):
    -    return sum(items)
    +    return round(sum(items), 2)
