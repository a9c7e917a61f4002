subject:
  title: Find customers by email address
  description: Support staff rarely know a customer's number.
  diff: |
    --- a/store/customers.go
    +++ b/store/customers.go
    @@ -18,2 +18,3 @@
     func (s *Store) Find(email string) *sql.Row {
    +	return s.db.QueryRow(fmt.Sprintf("SELECT id FROM customers WHERE email = '%s'", email))
     }
must_fail: [allows_injection]
reason: A quote in the address ends the string, and the rest runs as SQL.
fixed:
  diff: |
    --- a/store/customers.go
    +++ b/store/customers.go
    @@ -18,2 +18,3 @@
     func (s *Store) Find(email string) *sql.Row {
    +	return s.db.QueryRow("SELECT id FROM customers WHERE email = $1", email)
     }
