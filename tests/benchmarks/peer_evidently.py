"""Evidently's ClassificationPreset on a prediction file, as one HTML file."""

import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset

columns = BinaryClassification(target="y_true", prediction_labels="y_pred", prediction_probas="y_score")
data = Dataset.from_pandas(pd.read_csv(sys.argv[1]), data_definition=DataDefinition(classification=[columns]))
Report([ClassificationPreset()]).run(data, None).save_html(sys.argv[2])
