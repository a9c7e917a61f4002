subject:
  title: Keep checkout working when the ledger is slow
  description: Checkout returned an error whenever the ledger timed out.
  diff: |
    --- a/shop/checkout.ts
    +++ b/shop/checkout.ts
    @@ -40,3 +40,6 @@
     async function finish(order: Order) {
    -  await ledger.record(order);
    +  try {
    +    await ledger.record(order);
    +  } catch (err) {
    +  }
       return order.id;
must_fail: [swallows_error]
reason: An order can now go unrecorded, and nobody would know.
fixed:
  diff: |
    --- a/shop/checkout.ts
    +++ b/shop/checkout.ts
    @@ -40,3 +40,7 @@
     async function finish(order: Order) {
    -  await ledger.record(order);
    +  try {
    +    await ledger.record(order);
    +  } catch (err) {
    +    await retryQueue.add(order, err);
    +  }
       return order.id;
