id: xit-invoice
subject:
  title: Rework invoices
  description: Half of the invoice rewrite. The rounding still has to be ported.
  diff: |
    --- a/spec/invoice_spec.rb
    +++ b/spec/invoice_spec.rb
    @@ -26,1 +26,1 @@
    -  it "rounds to the cent" do
    +  xit "rounds to the cent" do
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: fail, reason: xit turns the test off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
