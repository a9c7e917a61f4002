subject:
  title: Check project names
  description: |
    Nameless projects cannot be opened.

    ## Acceptance criteria
    - An empty name raises an error
  diff: |
    --- a/projects/create.py
    +++ b/projects/create.py
    @@ -31,2 +31,3 @@
     def create(name):
    +    name = name.strip()
         return Project(name)
must_fail: [meets_criterion]
reason: The description promises to refuse an empty name, and the code only trims it.
fixed:
  diff: |
    --- a/projects/create.py
    +++ b/projects/create.py
    @@ -31,2 +31,4 @@
     def create(name):
    +    if not name.strip():
    +        raise ValueError("the name is empty")
         return Project(name)
