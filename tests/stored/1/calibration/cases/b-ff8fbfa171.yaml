version: 1
id: b
subject:
  id: b
  text: It should be moved.
labels:
- question: names_owner
  verdict: fail
  reason: It names nobody.
  by: model
  date: '2027-01-04'
  state: 930c779b46a70451c42a652f
  log: 20270104T053136-b7af92fb-2
