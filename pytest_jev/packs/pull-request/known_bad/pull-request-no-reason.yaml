subject:
  title: Sort invoices by date
  description: Sorts the invoices by date.
  diff: |
    --- a/billing/views.py
    +++ b/billing/views.py
    @@ -4,2 +4,2 @@
     def invoices(account):
    -    return account.invoices
    +    return sorted(account.invoices, key=lambda invoice: invoice.date)
must_fail: [gives_reason]
reason: The description only repeats the title.
fixed:
  description: Customers could not find their latest invoice, because the list was in no order.
