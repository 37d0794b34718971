# Copy to .github/workflows/. Replace OWNER/reportgen with the repository that holds reportgen,
# and predict.py with the script that writes your model's predictions.
name: Evaluate the model
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: evaluate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its base branch. The merge's first parent is that branch without
      # it. The event's base.sha can be older, and would charge this pull request with other people's changes.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Predict the same rows with both models
        shell: bash
        run: |
          pip install -r requirements.txt
          python predict.py new.csv
          here=$PWD base=$(mktemp -d)
          git worktree add --detach "$base" HEAD^1
          (cd "$base" && python predict.py "$here/main.csv")
          git worktree remove --force "$base"
      - uses: OWNER/reportgen@main
        with:
          predictions: new.csv
          baseline: main.csv
          gates: |
            recall >= 0.8
            roc_auc.delta.high >= 0
          args: |
            --fail-on=critical
