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
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Predict the same rows with both models
        run: |
          pip install -r requirements.txt
          python predict.py new.csv
          (cd base && python predict.py ../main.csv)
      - uses: OWNER/reportgen@main
        with:
          predictions: new.csv
          baseline: main.csv
          gates: |
            recall >= 0.8
            roc_auc.delta.high >= 0
          args: |
            --fail-on=critical
