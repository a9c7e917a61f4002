subject:
  body: Luxury watches at 90% off! Visit watches.example today.
must_fail: [message_kind]
reason: It has nothing to do with the product.
fixed:
  body: Could you add a way to sort orders by price?
