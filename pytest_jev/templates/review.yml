# Starts jev-respond.yml after a review. This event's own token cannot re-run a fork's check.
name: Judged checks review
on:
  pull_request_review:
    types: [submitted, dismissed]
permissions: {}
jobs:
  relay:
    if: github.event.review.state != 'commented'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"
