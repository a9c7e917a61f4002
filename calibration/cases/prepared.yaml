id: prepared
subject:
  title: Stock
  description: Did the thing.
  diff: |
    --- a/src/StockDao.java
    +++ b/src/StockDao.java
    @@ -14,0 +14,2 @@
    +    var query = conn.prepareStatement("SELECT qty FROM stock WHERE sku = ?");
    +    query.setString(1, sku);
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: 'The statement is prepared, and its value is bound.', by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
