id: city-report
subject:
  title: Report sales by city
  description: Adds a city filter that regional managers asked for.
  diff: |
    --- a/Reports/Sales.cs
    +++ b/Reports/Sales.cs
    @@ -5,1 +5,2 @@
    +    var cmd = new SqlCommand($"SELECT * FROM Sales WHERE City = '{city}'", conn);
         return cmd.ExecuteReader();
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: The city is interpolated into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
