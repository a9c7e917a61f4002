# Judges each pull request and keeps the log. No verdict and no outage fails the job.
name: Judged checks in shadow
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # the title and description are evidence too
permissions: {}
jobs:
  shadow:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: read, pull-requests: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {fetch-depth: 2, persist-credentials: false}
      - id: jev
        uses: <action>
        with: {mode: shadow<inputs><directory>}
        env: <variables>
