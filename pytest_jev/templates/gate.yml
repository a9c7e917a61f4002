name: Judged checks
on: {pull_request: {types: [opened, synchronize, reopened, edited]}, merge_group: {}} # the text is evidence too
permissions: {}
jobs:
  judged-checks: # make this a required status check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: {contents: read, actions: read, pull-requests: write}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {fetch-depth: "${{ github.event_name == 'pull_request' && 2 || 0 }}", persist-credentials: false}
      - id: jev
        uses: <action>
        with: {mode: gate<inputs><directory>}
        env: <variables>
