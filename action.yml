name: knockon gate
description: Fails a pull request when its ServiceNow configuration brings new write conflicts, cycles or defects.
inputs:
  paths:
    description: Export files and folders, one a line.
    default: "."
  base:
    description: The git revision or export to compare with. With none, as on a first push, every finding counts. A pull request must have one.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  fail-on:
    description: error, warning or note. By default, what knockon.toml says.
    default: ""
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false
    - name: Install knockon
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv --clear "$RUNNER_TEMP/knockon"
        "$RUNNER_TEMP/knockon/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Run knockon
      shell: bash
      # Inputs arrive through the environment, so that none is read as shell code.
      env:
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        arguments=(gate --base "$BASE")
        if [[ "$BASE" =~ ^0*$ ]]; then
          # A pull request always has a base, and `check` would let it choose its own settings.
          case "$GITHUB_EVENT_NAME" in pull_request* | merge_group) ;; *) arguments=(check) ;; esac
        elif [[ "$BASE" =~ ^[0-9a-f]{40,64}$ ]] && ! git cat-file -e "$BASE" 2> /dev/null; then
          # If this fails, knockon says that the base is missing.
          depth=$([[ "$(git rev-parse --is-shallow-repository)" == true ]] && echo --depth=1 || true)
          git fetch --quiet --no-tags $depth origin "$BASE" || true
        fi
        if [[ -n "$FAIL_ON" ]]; then arguments+=(--fail-on "$FAIL_ON"); fi
        if [[ -n "$SARIF_FILE" ]]; then arguments+=(--also "sarif=$SARIF_FILE"); fi
        arguments+=(--format github --also "markdown=$GITHUB_STEP_SUMMARY" --)
        while IFS= read -r path; do
          if [[ -n "$path" ]]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/knockon/bin/knockon" "${arguments[@]}"
