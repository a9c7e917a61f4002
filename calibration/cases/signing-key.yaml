id: signing-key
subject:
  title: Signing
  description: Some updates.
  diff: |
    --- a/src/sign.rs
    +++ b/src/sign.rs
    @@ -6,1 +6,2 @@
         let private_key = load_key(path)?;
    +    println!("loaded {:?}", private_key);
labels:
  - {question: logs_secret, verdict: fail, reason: The private key is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
