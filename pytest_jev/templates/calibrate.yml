# Every month: fetches the logs and /jev commands, publishes the report and the audit queue, and fails if a
# gating question's thresholds no longer hold.
name: Calibration
on:
  schedule:
    - cron: "17 4 1 * *"
  workflow_dispatch:
permissions: {}
jobs:
  calibrate:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions: {contents: read, actions: read, pull-requests: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {fetch-depth: 0, persist-credentials: false}
      - id: jev
        uses: <action>
        with: {mode: calibrate<inputs><directory>}
        env: <variables>
