# Checks that the judge still fails the known-bad cases, whenever the rules change.
# A run on the default branch also caches the embedded model for every pull request.
name: Known-bad cases
on:
  pull_request:
    paths: ["<prefix>questions/**", "<prefix>known_bad/**", "<prefix>calibration/thresholds.yaml"]
  push:
    branches: [<branch>]
    paths: ["<prefix>questions/**", "<prefix>known_bad/**", "<prefix>calibration/thresholds.yaml"]
  workflow_dispatch:
permissions: {}
jobs:
  known-bad:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - id: jev
        uses: <action>
        with: {mode: known-bad<inputs><directory>}
        env: <variables>
