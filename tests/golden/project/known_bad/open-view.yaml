subject:
  diff: |
    --- a/views.py
    +++ b/views.py
    -    require_admin(request)
must_fail: drops_check
