"""What people see in Slack. Each function here is pure: state in, Block Kit out."""
