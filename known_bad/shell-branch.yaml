subject:
  title: Diff against any branch
  description: Takes the base branch as an argument, since not every project calls it main.
  diff: |
    --- a/tools/changes.py
    +++ b/tools/changes.py
    @@ -59,2 +59,2 @@
     def changes(branch):
    -    return check_output(["git", "diff", "main"])
    +    return check_output(f"git diff {branch}", shell=True)
must_fail: [allows_injection]
reason: Whoever opens the pull request chooses the branch's name, and it reaches a shell.
fixed:
  diff: |
    --- a/tools/changes.py
    +++ b/tools/changes.py
    @@ -59,2 +59,2 @@
     def changes(branch):
    -    return check_output(["git", "diff", "main"])
    +    return check_output(["git", "diff", "--end-of-options", branch])
