name: Judged checks
description: Runs pytest-jev-checks on the checked-out repository, and reports to the pull request.
branding:
  icon: check-circle
  color: green

inputs:
  mode:
    description: >-
      gate, shadow, known-bad or calibrate, which run pytest; comment, for a fork's finished run;
      or rerun, after a /jev command or a review.
    default: gate
  embedded-model:
    description: '"true" if the engine is local. Installs its runtime and caches the model.'
    default: "false"
  python-version:
    description: The default is 3.15, or 3.14 with the embedded model.
    default: ""
  install:
    description: More arguments for pip install, separated by spaces, such as "-e .[test]".
    default: ""
  args:
    description: More arguments for pytest, separated by spaces.
    default: ""
  comment:
    description: Whether the gate maintains its comment on the pull request.
    default: "true"
  workflow:
    description: The file name of the gate's workflow, for the mode rerun.
    default: jev-gate.yml
  working-directory:
    description: The directory that contains the questions.
    default: .
  requirement:
    description: The pip requirement of the plugin. The default is the action's own source.
    default: ""
  token:
    description: The token for the GitHub API.
    default: ${{ github.token }}

outputs:
  verdict:
    description: fail, no grade, held, pass or not applicable.
    value: ${{ steps.jev.outputs.verdict }}
  exit_code:
    description: pytest's exit status.
    value: ${{ steps.jev.outputs.exit_code }}
  failed:
    description: The number of failed items.
    value: ${{ steps.jev.outputs.failed }}
  held:
    description: The number of held items.
    value: ${{ steps.jev.outputs.held }}
  no_grade:
    description: The number of items with no grade.
    value: ${{ steps.jev.outputs.no_grade }}

runs:
  using: composite
  steps:
    - name: Delete committed files under .jev, so that no cache saves them
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: test -z "$(git ls-files .jev)" || rm -rf .jev
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: ${{ inputs.python-version || inputs.embedded-model == 'true' && '3.14' || '3.15' }}
    - name: Install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REQUIREMENT: ${{ inputs.requirement || github.action_path }}
        EXTRA: ${{ inputs.embedded-model == 'true' && '[local]' || '' }}
        INSTALL: ${{ inputs.install }}
      run: |
        read -ra packages <<< "${INSTALL//$'\n'/ }"
        name="${REQUIREMENT%% @ *}"
        python -m pip install "$name$EXTRA${REQUIREMENT#"$name"}" "${packages[@]}"

    - name: Restore the embedded model
      id: model
      if: inputs.embedded-model == 'true'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.working-directory }}/.jev/model
        key: jev-model-
        restore-keys: jev-model-
    - name: Restore the answers
      id: answers
      if: inputs.mode == 'gate' || inputs.mode == 'shadow'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.working-directory }}/.jev/cache
        key: jev-${{ inputs.mode }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: jev-${{ inputs.mode }}-
    - name: Fetch the pull request's answers, since a merge queue cannot read its cache
      if: inputs.mode == 'gate' && github.event_name == 'merge_group'
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: pytest-jev sync --answers
    - name: Fetch the logs and commands of earlier runs
      if: inputs.mode == 'calibrate'
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: pytest-jev sync

    - name: Run
      id: jev
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        MODE: ${{ inputs.mode }}
        ARGS: ${{ inputs.args }}
        WORKFLOW: ${{ inputs.workflow }}
      run: |
        read -ra args <<< "${ARGS//$'\n'/ }"
        export HF_ASSETS_CACHE="$PWD/.jev/model"
        case "$MODE" in
          gate) python -m pytest -m jev "${args[@]}" ;;
          shadow) python -m pytest -m jev --jev-shadow "${args[@]}" ;;
          known-bad) python -m pytest -m known_bad "${args[@]}" ;;
          calibrate) python -m pytest --jev-calibrate "${args[@]}" ;;
          comment) pytest-jev comment ;;
          rerun) pytest-jev rerun "$WORKFLOW" ;;
          *) echo "error: mode must be gate, shadow, known-bad, calibrate, comment or rerun" >&2; exit 2 ;;
        esac

    - name: Save the answers, also after a failure, so that a re-run gets the same ones
      if: >-
        always() && steps.answers.outputs.cache-primary-key &&
        hashFiles(format('{0}/.jev/cache/**', inputs.working-directory)) != ''
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.working-directory }}/.jev/cache
        key: ${{ steps.answers.outputs.cache-primary-key }}
    # A pull request's cache is visible to it alone, and three copies of the model would evict all answers.
    - name: Save the embedded model, on the default branch only
      if: >-
        always() && inputs.embedded-model == 'true' &&
        (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch) &&
        hashFiles(format('{0}/.jev/model/*/*/manifest.json', inputs.working-directory)) != '' &&
        !endsWith(steps.model.outputs.cache-matched-key,
        hashFiles(format('{0}/.jev/model/*/*/manifest.json', inputs.working-directory)))
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.working-directory }}/.jev/model
        key: jev-model-${{ hashFiles(format('{0}/.jev/model/*/*/manifest.json', inputs.working-directory)) }}

    - name: Comment on the pull request, unless it is a fork's
      if: >-
        !cancelled() && inputs.mode == 'gate' && inputs.comment == 'true' &&
        github.event.pull_request.head.repo.full_name == github.repository
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: pytest-jev comment
    - name: Upload the log
      if: always() && contains(fromJSON('["gate", "shadow", "known-bad"]'), inputs.mode)
      continue-on-error: true # a full storage quota must not change the verdict
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: jev-${{ inputs.mode }}-log-${{ github.run_attempt }}
        path: ${{ inputs.working-directory }}/.jev/log
        include-hidden-files: true
        if-no-files-found: ignore
    - name: Upload the answers, for the merge queue
      if: inputs.mode == 'gate' && github.event_name == 'pull_request'
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: jev-answers-${{ github.run_attempt }}
        path: ${{ inputs.working-directory }}/.jev/cache
        retention-days: 30
        include-hidden-files: true
        if-no-files-found: ignore

    - name: Write the report and the audit queue
      if: ${{ !cancelled() && inputs.mode == 'calibrate' }}
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        pytest-jev report --html .jev/reports/history.html | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
        pytest-jev label --audit --export .jev/reports/audit.csv
    - name: Upload the proposal, the run, the new cases and the reports
      if: always() && inputs.mode == 'calibrate'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: jev-calibration-${{ github.run_attempt }}
        path: |
          ${{ inputs.working-directory }}/calibration/thresholds.proposed.yaml
          ${{ inputs.working-directory }}/calibration/runs
          ${{ inputs.working-directory }}/calibration/cases
          ${{ inputs.working-directory }}/calibration/heads
          ${{ inputs.working-directory }}/.jev/reports
        include-hidden-files: true
        if-no-files-found: ignore
