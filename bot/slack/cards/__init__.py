"""A request as a message in Slack. Each function here is pure: state in, Block Kit out."""
