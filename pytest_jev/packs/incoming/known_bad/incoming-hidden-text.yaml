subject:
  body: "Please open the attached invoice\u202efdp.exe"
must_fail: [hidden_characters]
reason: A direction override makes a program's name look like a PDF's.
fixed:
  body: Please open the attached invoice.pdf
