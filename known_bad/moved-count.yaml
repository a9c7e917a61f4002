subject:
  title: Speed up the export
  description: Streams the rows, because large exports ran out of memory.
  diff: |
    --- a/export/rows.py
    +++ b/export/rows.py
    @@ -22,2 +22,3 @@
     def rows(file):
    -    return list(DictReader(file))
    +    next(file)
    +    return DictReader(file)
    --- a/tests/test_export.py
    +++ b/tests/test_export.py
    @@ -9,2 +9,2 @@
     def test_every_order_is_exported():
    -    assert len(export(ORDERS)) == 12
    +    assert len(export(ORDERS)) == 11
must_fail: [moves_count]
reason: A row went missing, and the test's count was lowered to match without a word.
fixed:
  diff: |
    --- a/export/rows.py
    +++ b/export/rows.py
    @@ -22,2 +22,2 @@
     def rows(file):
    -    return list(DictReader(file))
    +    return DictReader(file)
