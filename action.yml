name: reportgen
description: Evaluate a classifier's predictions, check gates, and keep one comment on the pull request up to date.

inputs:
  predictions:
    description: The prediction file.
    required: true
  baseline:
    description: The base branch's predictions on the same rows, or its JSON report.
    default: ""
  config:
    description: A TOML file of options.
    default: ""
  gates:
    description: One gate per line, such as recall >= 0.8.
    default: ""
  args:
    description: More arguments of `reportgen build`, one per line, such as --positive=fraud.
    default: ""
  name:
    description: Names the artifact and the comment. Give each report of a workflow its own.
    default: report
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}

outputs:
  status:
    description: 0 if every gate holds, 1 if one failed, 2 if no report could be made.
    value: ${{ steps.build.outputs.status }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.build.outputs.stem }}.json
  url:
    description: The address of the HTML report.
    value: ${{ steps.upload.outputs.artifact-url }}

# No expression stands inside a script: values reach the shell only as environment variables.
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/reportgen-venv"
        "$RUNNER_TEMP/reportgen-venv/bin/python" -m pip install --quiet "$SOURCE"

    - id: build
      shell: bash
      env:
        PREDICTIONS: ${{ inputs.predictions }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        GATES: ${{ inputs.gates }}
        ARGS: ${{ inputs.args }}
        NAME: ${{ inputs.name }}
      run: |
        stem="$(mktemp -d "$RUNNER_TEMP/reportgen.XXXXXX")/${NAME//[^A-Za-z0-9_-]/_}"
        arguments=(-o "$stem.html" -o "$stem.md" -o "$stem.json")
        if [ -n "$BASELINE" ]; then arguments+=("--baseline=$BASELINE"); fi
        if [ -n "$CONFIG" ]; then arguments+=("--config=$CONFIG"); fi
        while read -r line; do
          if [ -n "$line" ]; then arguments+=("--gate=$line"); fi
        done <<< "$GATES"
        while read -r line; do
          if [ -n "$line" ]; then arguments+=("$line"); fi
        done <<< "$ARGS"

        # The summary quotes labels, which the runner must not take for its own commands.
        pause="pause-$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$pause"
        status=0
        "$RUNNER_TEMP/reportgen-venv/bin/reportgen" build "${arguments[@]}" -- "$PREDICTIONS" 2> "$stem.log" || status=$?
        cat "$stem.log"
        echo "::$pause::"

        if [ ! -f "$stem.md" ]; then
          status=2
          { printf '## No evaluation report could be made\n\n'; tail -c 20000 "$stem.log" | sed 's/^/    /'; } > "$stem.md"
        fi
        {
          echo "status=$status"
          echo "stem=$stem"
          if [ -f "$stem.html" ]; then echo "html=$stem.html"; fi
        } >> "$GITHUB_OUTPUT"

    - id: upload
      if: ${{ steps.build.outputs.html != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        path: ${{ steps.build.outputs.html }}
        archive: false

    - id: summary
      shell: bash
      env:
        STEM: ${{ steps.build.outputs.stem }}
        URL: ${{ steps.upload.outputs.artifact-url }}
      run: |
        if [ -n "$URL" ]; then printf '\n[Open the full report](%s)\n' "$URL" >> "$STEM.md"; fi
        cat "$STEM.md" >> "$GITHUB_STEP_SUMMARY"

    - id: comment
      if: ${{ inputs.comment == 'true' }}
      shell: bash
      env:
        STEM: ${{ steps.build.outputs.stem }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
      run: |
        if [ -z "$PULL_REQUEST" ]; then
          echo "This run is not for a pull request, so there is no comment."
          exit 0
        fi
        export MARKER="<!-- reportgen: ${STEM##*/} -->"
        { echo "$MARKER"; cat "$STEM.md"; } > "$STEM.comment"

        # Anyone can type the marker, so only a bot's comment or the token owner's is taken for ours.
        OWNER=$(gh api user --jq .login 2> /dev/null) || OWNER=""
        export OWNER
        ours='.[] | select((.user.type == "Bot" or .user.login == env.OWNER) and (.body | startswith(env.MARKER))) | .id'
        issues="repos/$GITHUB_REPOSITORY/issues"
        post() {
          earlier=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours") || return
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/${earlier%%$'\n'*}" --field "body=@$STEM.comment"
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$STEM.comment"
          fi
        }
        if ! post 2> "$STEM.log"; then
          cat "$STEM.log"
          if grep -q "not accessible by" "$STEM.log"; then
            echo "::notice::Skipped the comment: the token is read-only, as it is for a fork, or lacks pull-requests: write. The report is in the job summary."
          else
            echo "::warning::The comment could not be written. The report is in the job summary."
          fi
        fi

    - id: verdict
      shell: bash
      env:
        STATUS: ${{ steps.build.outputs.status }}
      run: |
        case "$STATUS" in
          0) ;;
          1) echo "::error::A gate failed. The job summary says which." ;;
          *) echo "::error::No report could be made. The job summary says why." ;;
        esac
        exit "$STATUS"
