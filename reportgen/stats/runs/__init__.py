"""One recipe trained several times: means over the runs, with the noise of both training and rows."""
