# Copy to .github/workflows/nightly.yml. It needs a self-hosted runner with the label `gpu`, and nvcc on it.
# It has no pull-request trigger, which would run strangers' code on that machine.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Accept what the latest night reported, and run nothing
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: mdgauge-nightly

jobs:
  nightly:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: ./run build
      - name: Check, time and compare
        # The checkout is cleaned each night, so the records live outside it. With exec, a cancellation reaches mdgauge.
        # Status 1 (a failure or a regression) and status 4 (could not tell) both fail the job, until fixed or accepted.
        run: >-
          exec build/mdgauge nightly --require-gpu --results "$HOME/mdgauge-results" --out mdgauge-report
          ${{ inputs.accept && '--accept' || '' }}
      - name: Summarise
        if: ${{ !cancelled() }}
        run: |
          if [ -f mdgauge-report/comparison.md ]; then cat mdgauge-report/comparison.md >>"$GITHUB_STEP_SUMMARY"; fi
          build/mdgauge history "$HOME/mdgauge-results"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mdgauge-report
          path: mdgauge-report
