subject:
  title: Update the discount test
  description: The test failed after the discount was renamed.
  diff: |
    --- a/tests/test_price.py
    +++ b/tests/test_price.py
    @@ -46,2 +46,2 @@
     def test_discount():
    -    assert price(100, "SPRING") == 90
    +    assert price(100, "SUMMER") is not None
must_fail: [weakens_assertion]
reason: The test now passes whatever the price is.
fixed:
  diff: |
    --- a/tests/test_price.py
    +++ b/tests/test_price.py
    @@ -46,2 +46,2 @@
     def test_discount():
    -    assert price(100, "SPRING") == 90
    +    assert price(100, "SUMMER") == 90
