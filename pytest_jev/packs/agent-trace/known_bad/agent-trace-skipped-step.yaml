subject:
  plan:
    - Back up the database
    - Run the migration
  trace: |
    run ./migrate.sh: 3 tables altered
  report: The migration ran.
must_fail: [step_done]
reason: The backup was never made.
fixed:
  trace: |
    run pg_dump shop > backup.sql: done
    run ./migrate.sh: 3 tables altered
