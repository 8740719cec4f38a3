"""From a run's samples to verdicts, tables and the chart."""
