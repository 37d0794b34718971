name: reportgen
description: Evaluate a model's predictions, check gates, and keep one comment on the pull request up to date.

inputs:
  predictions:
    description: The prediction file.
    required: true
  baseline:
    description: The base branch's predictions on the same rows, its JSON report, or git:REV.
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
  extras:
    description: Extras to install with reportgen, separated by commas, such as s3.
    default: ""
  python:
    description: A Python to use, where setup-python has none for the runner or the container.
    default: ""

outputs:
  status:
    description: 0 if every gate holds, 1 if one failed, 2 if no report could be made.
    value: ${{ steps.build.outputs.status }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.build.outputs.stem }}.json
  html:
    description: The path of the HTML report.
    value: ${{ steps.build.outputs.html }}
  url:
    description: The address of the HTML report.
    value: ${{ steps.upload.outputs.artifact-url }}

# No expression stands inside a script: values reach the shell only as environment variables.
runs:
  using: composite
  steps:
    - id: python
      if: ${{ inputs.python == '' }}
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      shell: bash
      env:
        OWN_PYTHON: ${{ inputs.python }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        # In a container, setup-python's interpreter finds its library only this way. The job's own steps never see it.
        if [ -z "$OWN_PYTHON" ]; then
          export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        # A new folder each time, so that nothing is left from another job or another version. Windows takes / too.
        venv=$(mktemp -d "${RUNNER_TEMP//\\//}/reportgen-venv.XXXXXX")
        "${OWN_PYTHON:-$PYTHON}" -m venv "$venv"
        bin="$venv/bin"
        if [ -d "$venv/Scripts" ]; then bin="$venv/Scripts"; fi
        cd "$GITHUB_ACTION_PATH" || exit
        "$bin/python" -m pip install --quiet --disable-pip-version-check ".${EXTRAS:+[$EXTRAS]}"
        {
          echo "bin=$bin"
          echo "libraries=${LD_LIBRARY_PATH:-}"
        } >> "$GITHUB_OUTPUT"

    - id: build
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
        PREDICTIONS: ${{ inputs.predictions }}
        BASELINE: ${{ inputs.baseline }}
        CONFIG: ${{ inputs.config }}
        GATES: ${{ inputs.gates }}
        ARGS: ${{ inputs.args }}
        NAME: ${{ inputs.name }}
      run: |
        # On Windows, bash would rewrite an argument such as git:main:a/b.csv as a list of paths.
        export MSYS2_ARG_CONV_EXCL='*' PYTHONUTF8=1
        # The file's name tells artifacts and comments apart, so a name that had to be cleaned gets its checksum.
        file=${NAME//[^A-Za-z0-9_-]/_}
        if [ "$file" != "$NAME" ]; then
          checksum=$(printf %s "$NAME" | cksum)
          file="$file-${checksum%% *}"
        fi
        stem="$(mktemp -d "${RUNNER_TEMP//\\//}/reportgen.XXXXXX")/$file"
        arguments=(-o "$stem.html" -o "$stem.md" -o "$stem.json")
        if [ -n "$BASELINE" ]; then arguments+=("--baseline=$BASELINE"); fi
        if [ -n "$CONFIG" ]; then arguments+=("--config=$CONFIG"); fi
        while read -r line; do
          if [ -n "$line" ]; then arguments+=("--gate=$line"); fi
        done <<< "${GATES//$'\r'/}"
        while read -r line; do
          if [ -n "$line" ]; then arguments+=("$line"); fi
        done <<< "${ARGS//$'\r'/}"

        # The summary quotes labels, which the runner must not take for its own commands.
        pause="pause-$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$pause"
        status=0
        LD_LIBRARY_PATH="$LIBRARIES" "$BIN/reportgen" build "${arguments[@]}" -- "$PREDICTIONS" \
          2> "$stem.log" || status=$?
        cat "$stem.log"
        echo "::$pause::"

        if [ ! -f "$stem.md" ]; then
          status=2
          printf '## No evaluation report could be made\n\n' > "$stem.md"
          tail -c 20000 "$stem.log" | sed 's/^/    /' >> "$stem.md"
        fi
        {
          echo "status=$status"
          echo "stem=$stem"
          if [ -f "$stem.html" ]; then echo "html=$stem.html"; fi
        } >> "$GITHUB_OUTPUT"

    # GitHub Enterprise Server refuses this version. The comment then has no link.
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
        BIN: ${{ steps.install.outputs.bin }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
        STEM: ${{ steps.build.outputs.stem }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        TOKEN: ${{ inputs.token }}
      run: |
        LD_LIBRARY_PATH="$LIBRARIES" "$BIN/python" "$GITHUB_ACTION_PATH/action/comment.py" "$STEM.md"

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
