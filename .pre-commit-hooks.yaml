- id: pytest-jev-lint
  name: pytest-jev lint
  description: Finds questions that a model will answer badly. Sends nothing.
  entry: pytest-jev lint
  language: python
  files: '\.(ya?ml|jsonl)$'
  pass_filenames: false # the rules span files
- id: pytest-jev-check
  name: pytest-jev check
  description: Judges the branch with its staged changes, and the bank records that they touch.
  entry: pytest-jev check --staged --changed
  language: python
  stages: [pre-commit]
  always_run: true # a commit that only deletes files matches no file
  pass_filenames: false
