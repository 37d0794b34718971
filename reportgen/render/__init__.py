"""From a report to documents. Nothing here computes a statistic."""
