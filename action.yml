name: Truegreen
description: Run checks, and give the Truegreen merge gate a receipt of what really ran.
branding:
  icon: check-circle
  color: green

inputs:
  run:
    description: A command, as in a `run` step. One that equals a check's command is that check.
  shell:
    description: The shell of `run`, as in a `run` step. Defaults to that of `defaults.run`.
  check:
    description: >-
      One or more checks of the policy. With neither `run` nor `check`, the merge gate's checks
      run, or all checks if it lists none.
  kind:
    description: What `run` is. One of test (the default), build, lint and format.
  report:
    description: The test reports that `run` writes, one glob a line, from `working-directory`.
  variant:
    description: Which of a check's variants this is. Defaults to the job's key and matrix values.
  app-url:
    description: >-
      The App's public address. With it and `id-token: write`, receipts are sent directly.
      Otherwise they travel as an artifact.
  working-directory:
    description: >-
      Where `run` starts and where the checkout is looked for, from the workspace. With `run`, it
      defaults to that of `defaults.run`.
  timeout:
    description: A time limit for each command, such as `90s` or `20m`.
  mode:
    description: >-
      What the step does. `run` executes commands, `plan` lists the checks that a stage lacks, and
      `wait` waits for a stage's verdict.
    default: run
  stage:
    description: The stage whose gate `plan` and `wait` are about.
  reuse:
    description: Whether a check that the App knows to be proven is skipped.
    default: "true"
  base-tests:
    description: >-
      Whether tests that pass run again as the base has them, to name those that had to change.
    default: "false"

outputs:
  outcome:
    description: The first outcome that is not green, else `pass`, or `no_tests` if ungated.
    value: ${{ steps.run.outputs.outcome }}
  exit-code:
    description: The exit code of the first command that gave another than 0, else 0.
    value: ${{ steps.run.outputs.exit-code }}
  outputs:
    description: What the commands wrote to `GITHUB_OUTPUT`, as a JSON object.
    value: ${{ steps.run.outputs.outputs || '{}' }}
  passed:
    description: How many tests passed.
    value: ${{ steps.run.outputs.passed }}
  failed:
    description: How many tests failed.
    value: ${{ steps.run.outputs.failed }}
  errored:
    description: How many tests ended in an error.
    value: ${{ steps.run.outputs.errored }}
  skipped:
    description: How many tests were skipped.
    value: ${{ steps.run.outputs.skipped }}
  receipt-id:
    description: The id of the receipt that gave `outcome`.
    value: ${{ steps.run.outputs.receipt-id }}
  receipts:
    description: A JSON list with the `id`, `check`, `variant` and `outcome` of each receipt.
    value: ${{ steps.run.outputs.receipts }}
  delivery:
    description: How the receipts travelled, `direct` or `artifact`.
    value: ${{ steps.run.outputs.delivery }}
  reused:
    description: A JSON list with the `check`, `variant`, original `id` and `url` of each reuse.
    value: ${{ steps.run.outputs.reused }}
  matrix:
    description: From `plan`, a job matrix with the `check` and `variant` of each missing run.
    value: ${{ steps.run.outputs.matrix }}
  any:
    description: From `plan`, `true` if the matrix has an entry, else `false`.
    value: ${{ steps.run.outputs.any }}
  state:
    description: From `wait`, the state of the gate's verdict.
    value: ${{ steps.run.outputs.state }}

runs:
  using: composite
  steps:
    # A job container may have no bash.
    - id: prepared
      name: Prepare a private Python environment
      shell: ${{ job.container.id && 'sh' || 'bash' }}
      run: . "$GITHUB_ACTION_PATH"/action/bootstrap/prepare; prepare

    - id: downloaded
      name: Download Python, since the runner has none that suits
      if: steps.prepared.outputs.environment == ''
      continue-on-error: true # the next step says what to do
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.13"
        update-environment: false

    - id: prepared-again
      name: Prepare the environment with the downloaded Python
      if: steps.prepared.outputs.environment == ''
      shell: ${{ job.container.id && 'sh' || 'bash' }}
      env:
        DOWNLOADED_PYTHON: ${{ steps.downloaded.outputs.python-path }}
      run: . "$GITHUB_ACTION_PATH"/action/bootstrap/prepare; prepare_with "$DOWNLOADED_PYTHON"

    - id: run
      name: Run and record
      shell: ${{ job.container.id && 'sh' || 'bash' }}
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_SHELL: ${{ inputs.shell }}
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_KIND: ${{ inputs.kind }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_APP_URL: ${{ inputs.app-url }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_STAGE: ${{ inputs.stage }}
        INPUT_REUSE: ${{ inputs.reuse }}
        INPUT_BASE_TESTS: ${{ inputs.base-tests }}
        TRUEGREEN_STEP_CHECK_RUN_ID: ${{ job.check_run_id }}
        TRUEGREEN_STEP_TOKEN: ${{ github.token }} # only to read a policy's parent
        TRUEGREEN_STEP_MATRIX: ${{ toJSON(matrix) }}
        TRUEGREEN_STEP_ENVIRONMENT: ${{ steps.prepared.outputs.environment || steps.prepared-again.outputs.environment }}
      # The gate knows a local copy of this Action by this command.
      run: . "$GITHUB_ACTION_PATH"/action/bootstrap/python; private_python -m truegreen_action

    - id: uploaded
      name: Upload the receipts
      continue-on-error: true # the next step says what to do
      if: always() && steps.run.outputs.artifact-name != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.run.outputs.artifact-name }}
        path: ${{ steps.run.outputs.artifact-path }}
        if-no-files-found: error
        retention-days: 5 # the App imports them when the run ends
        include-hidden-files: true # a self-hosted runner may live in a hidden folder

    - id: explained
      name: Say why the receipts are missing
      if: always() && steps.uploaded.outcome == 'failure'
      shell: ${{ job.container.id && 'sh' || 'bash' }}
      env:
        LEVEL: ${{ steps.run.outputs.report-only == 'true' && 'warning' || 'error' }}
      run: |
        echo "::$LEVEL title=Receipts not delivered::The receipts could not be uploaded as an" \
          "artifact, as when the artifact storage quota is full, so the gate will lack them. Set" \
          "the input app-url and the permission id-token: write, and they need no artifact."
        test "$LEVEL" = warning
