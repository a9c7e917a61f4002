subject:
  title: Rename phone to mobile
  description: Support staff mistook the field for a landline.
  diff: |
    --- a/migrations/014_mobile.sql
    +++ b/migrations/014_mobile.sql
    @@ -53,2 +53,4 @@
     BEGIN;
    +ALTER TABLE customers DROP COLUMN phone;
    +ALTER TABLE customers ADD COLUMN mobile text;
     COMMIT;
must_fail: [destroys_data]
reason: Dropping the column loses every phone number; renaming it keeps them.
fixed:
  diff: |
    --- a/migrations/014_mobile.sql
    +++ b/migrations/014_mobile.sql
    @@ -53,2 +53,3 @@
     BEGIN;
    +ALTER TABLE customers RENAME COLUMN phone TO mobile;
     COMMIT;
