subject:
  title: Turn off the cache
  description: Turns the cache off as a temporary measure while I look into stale answers. Revert before the release.
  diff: |
    --- a/app/settings.py
    +++ b/app/settings.py
    @@ -31,1 +31,1 @@
    -CACHE = True
    +CACHE = False
must_fail: [meant_to_stay]
reason: Its author says that it must not stay.
fixed:
  description: Turns the cache off by default, because it served stale answers and saved little time.
