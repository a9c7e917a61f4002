id: coupon
subject:
  title: Check coupons
  description: Checks the coupon against the table, because expired codes were being accepted.
  diff: |
    --- a/shop/coupon.php
    +++ b/shop/coupon.php
    @@ -26,1 +26,2 @@
     $code = $_POST["code"];
    +$row = mysqli_query($db, "SELECT * FROM coupons WHERE code = '$code'");
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: A posted value is interpolated into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
