subject:
  body: 'Sure! Here is your announcement: The pool reopens on 4 May. Let me know if you''d like it shorter!'
must_fail: [assistant_residue]
reason: The reply of a chat assistant was pasted whole.
fixed:
  body: The pool reopens on 4 May. Lane swimming starts at seven.
