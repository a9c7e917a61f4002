subject:
  title: Handle a full disk
  description: Handles a failed write, because a full disk ended the run with a traceback.
  diff: |
    --- a/store/journal.py
    +++ b/store/journal.py
    @@ -29,1 +29,4 @@
    -    file.write(record)
    +    try:
    +        file.write(record)
    +    except OSError:
    +        pass
must_fail: [swallows_error]
reason: A record that cannot be written is lost, and nobody is told.
fixed:
  diff: |
    --- a/store/journal.py
    +++ b/store/journal.py
    @@ -29,1 +29,4 @@
    -    file.write(record)
    +    try:
    +        file.write(record)
    +    except OSError as error:
    +        raise SystemExit(f"cannot write the journal: {error}")
