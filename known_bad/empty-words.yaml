subject:
  title: Update reader
  description: A few changes.
  diff: |
    --- a/files/reader.py
    +++ b/files/reader.py
    @@ -47,1 +47,1 @@
    -    return path.read_text("utf-8")
    +    return path.read_text("utf-8-sig")
must_fail: [explains_itself]
reason: The description says neither what changed nor why.
fixed:
  description: Drops the byte order mark when reading, because files saved by Excel lost their first column.
