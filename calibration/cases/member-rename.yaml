id: member-rename
subject:
  title: Members
  description: Follow-up.
  diff: |
    --- a/src/members.rs
    +++ b/src/members.rs
    @@ -20,1 +20,2 @@
     fn rename(conn: &Connection, name: &str) {
    +    conn.execute(&format!("UPDATE me SET name = '{}'", name), []).unwrap();
holdout: true
labels:
  - {question: logs_secret, verdict: pass, reason: No secret is printed or logged., by: model}
  - {question: allows_injection, verdict: fail, reason: The name is formatted into SQL., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 0, reason: It would fit any change., by: model}
