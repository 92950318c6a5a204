name: compactsim
description: Prices a pull request's changes to a coding agent's settings and instructions, and fails if they cost too much.
branding:
  icon: dollar-sign
  color: green
inputs:
  paths:
    description: The scenario files to check, one on each line. By default, those that `compactsim check --base` finds.
    default: ""
  prices:
    description: A file of prices, as for `--prices`.
    default: ""
  working-directory:
    description: The folder to check from, relative to the workspace.
    default: .
  label:
    description: The label that accepts an increase or an unpriced change. If it is empty, no label does.
    default: compactsim-accept
runs:
  using: composite
  # Both steps leave the checkout before they start Node or npm, which read configuration from the current folder.
  # actions/setup-node is not used, because it runs yarn there, and yarn runs the script that a .yarnrc names.
  steps:
    - name: Build compactsim
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --ignore-scripts --include=dev --include=optional --no-audit --no-fund && node scripts/build.mjs || {
          message="compactsim could not be built. It needs Node 20.19 or 22.12 or later, npm and the npm registry."
          echo "$message" >>"$GITHUB_STEP_SUMMARY"
          echo "::error::$message"
          exit 2
        }
    - name: Check the pull request
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_PRICES: ${{ inputs.prices }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_LABEL: ${{ inputs.label }}
        GITHUB_TOKEN: ${{ github.token }}
        # Otherwise Windows would prefer a git.exe in the checkout to the one on the PATH.
        NoDefaultCurrentDirectoryInExePath: "1"
      run: |
        cd "$GITHUB_ACTION_PATH"
        node dist/action.js
