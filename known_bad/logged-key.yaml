subject:
  title: Log refused requests
  description: Logs each refused request, because a 401 gave no hint of its cause.
  diff: |
    --- a/client/http.py
    +++ b/client/http.py
    @@ -36,1 +36,2 @@
         if response.status_code == 401:
    +        log.warning("refused: url=%s api_key=%s", url, api_key)
must_fail: [logs_secret]
reason: The API key would be in every CI log.
fixed:
  diff: |
    --- a/client/http.py
    +++ b/client/http.py
    @@ -36,1 +36,2 @@
         if response.status_code == 401:
    +        log.warning("refused: url=%s", url)
