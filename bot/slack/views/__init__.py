"""Home, modals and private replies. Each function here is pure: state in, Block Kit out."""
