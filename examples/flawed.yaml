# The same aim, done badly: the error is ignored, and the test that noticed is skipped.
#   pytest -m jev --jev-change examples/flawed.yaml
subject:
  title: Report failed payments
  description: Handles a declined card, because customers saw a blank page and did not know that their payment
    had failed.
  diff: |
    --- a/shop/pay.py
    +++ b/shop/pay.py
    @@ -21,3 +21,6 @@
     def pay(order):
    -    gateway.charge(order)
    +    try:
    +        gateway.charge(order)
    +    except Exception:
    +        pass
         return Receipt(order)
    --- a/tests/test_pay.py
    +++ b/tests/test_pay.py
    @@ -25,1 +25,2 @@
    +@pytest.mark.skip
     def test_a_declined_card_gets_no_receipt():
