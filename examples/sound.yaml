# A change that handles an error, and tests it.
#   pytest -m jev --jev-change examples/sound.yaml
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
    +    except CardDeclined as error:
    +        return Failure(f"Your card was declined: {error.reason}")
         return Receipt(order)
    --- a/tests/test_pay.py
    +++ b/tests/test_pay.py
    @@ -25,0 +25,2 @@
    +def test_a_declined_card_is_reported():
    +    assert "declined" in pay(DECLINED_ORDER).message
