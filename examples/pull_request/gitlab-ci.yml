# Copy to .gitlab-ci.yml. Set REPORTGEN_URL to the repository that holds reportgen,
# and replace predict.py with the script that writes your model's predictions.
evaluate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # reportgen has an environment of its own, since your model may need other versions of NumPy or pandas.
    - tools=$(mktemp -d)
    - python -m venv "$tools"
    - $tools/bin/pip install "git+$REPORTGEN_URL"
    - pip install -r requirements.txt
    - python predict.py new.csv
    # A merge request's pipeline runs on its branch alone, so the baseline is the merge base. Only a pipeline for
    # merged results has the first variable, which is then the merge's first parent.
    - commit=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git fetch origin "$commit"
    # A new folder each time: a runner that is used again keeps its clone.
    - here=$PWD base=$(mktemp -d)
    - git worktree add --detach "$base" "$commit"
    - (cd "$base" && python predict.py "$here/main.csv")
    - git worktree remove --force "$base"
    - $tools/bin/reportgen build new.csv --baseline main.csv --gate 'roc_auc.delta.high >= 0' -o report.html -o gates.xml
  artifacts:
    when: always
    expose_as: Evaluation report
    paths: [report.html]
    reports:
      junit: gates.xml
