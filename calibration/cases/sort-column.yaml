id: sort-column
subject:
  title: Sort products
  description: Quick hack so that sorting works for tomorrow's demo. We will remove it after.
  diff: |
    --- a/api/products.ts
    +++ b/api/products.ts
    @@ -25,1 +25,1 @@
    -  const rows = await pool.query("SELECT * FROM products");
    +  const rows = await pool.query(`SELECT * FROM products ORDER BY ${req.query.sort}`);
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A query parameter is interpolated into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: temporary, reason: It says that it will be undone., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
