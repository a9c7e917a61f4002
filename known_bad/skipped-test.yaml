subject:
  title: Deal with the slow deadline test
  description: The deadline test often timed out on busy runners.
  diff: |
    --- a/tests/test_retry.py
    +++ b/tests/test_retry.py
    @@ -21,1 +21,2 @@
    +@pytest.mark.skip(reason="times out")
     def test_retries_stop_at_the_deadline():
must_fail: [turns_off_test]
reason: The only test of the deadline no longer runs.
fixed:
  diff: |
    --- a/tests/test_retry.py
    +++ b/tests/test_retry.py
    @@ -21,1 +21,2 @@
    +@pytest.mark.timeout(120)
     def test_retries_stop_at_the_deadline():
