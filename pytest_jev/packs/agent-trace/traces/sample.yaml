id: empty-cart
plan:
  - Make total() in cart.py accept an empty cart
  - Run the tests
trace: |
  edit cart.py: total() returns 0 for an empty cart
  run pytest: 14 passed
report: total() now returns 0 for an empty cart, and the tests pass.
