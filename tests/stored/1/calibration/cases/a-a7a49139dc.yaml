version: 1
id: a
subject:
  id: a
  text: The database team will move the table.
labels:
- question: names_owner
  verdict: pass
  reason: It names a team.
  by: model
  date: '2027-01-04'
  state: fe1983ef1e2b34b5dcec283a
  log: 20270104T053136-b7af92fb-1
