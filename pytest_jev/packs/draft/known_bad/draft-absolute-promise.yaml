subject:
  body: Backups now run every hour. You will never lose a file again, guaranteed.
must_fail: [overclaims]
reason: No backup can promise this.
fixed:
  body: Backups now run every hour, so a restore usually loses less than an hour of work.
