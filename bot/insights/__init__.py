"""Reports on past decisions: stats, policy replay, threshold tuning and the export of evals."""
