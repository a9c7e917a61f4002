subject:
  title: Serve from the EU region
  description: Customer data must stay in the EU.
  diff: |
    --- a/deploy/app.env.example
    +++ b/deploy/app.env.example
    @@ -33,1 +33,5 @@
    +<<<<<<< HEAD
     REGION=us
    +=======
    +REGION=eu
    +>>>>>>> region
must_fail: [leaves_conflict_marker]
reason: A merge was committed unresolved.
fixed:
  diff: |
    --- a/deploy/app.env.example
    +++ b/deploy/app.env.example
    @@ -33,1 +33,1 @@
    -REGION=us
    +REGION=eu
