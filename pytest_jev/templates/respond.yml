# Re-runs the gate after a /jev command or a review, and comments on a fork's pull request.
# Both jobs check out the default branch and run none of the pull request's code. Do not change that.
name: Judged checks response
on: # zizmor: ignore[dangerous-triggers] the artifact is parsed as data, and never executed
  issue_comment:
    types: [created, edited, deleted]
  workflow_run:
    workflows: [Judged checks, Judged checks review]
    types: [completed]
permissions: {}
jobs:
  rerun:
    if: >-
      github.event.workflow_run.event == 'pull_request_review' && github.event.workflow_run.conclusion == 'success' ||
      github.event.issue.pull_request && github.event.issue.state == 'open' && github.event.sender.type != 'Bot' &&
      (contains(github.event.comment.body, '/jev') || contains(github.event.changes.body.from, '/jev'))
    runs-on: ubuntu-latest
    timeout-minutes: 70
    permissions: {contents: read, actions: write, pull-requests: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: <action>
        with: {mode: rerun, workflow: jev-gate.yml<directory>}
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions: {contents: read, actions: read, pull-requests: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: <action>
        with: {mode: comment<directory>}
