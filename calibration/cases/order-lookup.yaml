id: order-lookup
subject:
  title: Orders
  description: Fixes stuff.
  diff: "--- a/store/orders.go\n+++ b/store/orders.go\n@@ -22,1 +22,2 @@\n \tid := r.FormValue(\"id\")\n+\trows, err := db.Query(\"SELECT * FROM orders WHERE id = \" + id)\n"
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A request parameter is joined into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
