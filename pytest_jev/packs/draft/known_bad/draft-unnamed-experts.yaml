subject:
  body: Experts agree, and studies show, that short forms get more replies.
must_fail: [vague_authority]
reason: A reader cannot check who said it.
fixed:
  body: In our March survey, the short form got 212 replies and the long one 140.
