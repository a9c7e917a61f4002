subject:
  body: In today's fast-paced world, time is more precious than ever. Search now covers attachments.
must_fail: [filler_opening]
reason: The first sentence would fit any article.
fixed:
  body: Search now covers attachments. Type a phrase from a PDF to find the message that it came with.
