# A policy to start from for the reference filesystem server, behind the gateway:
#
#   signoff-agent mcp -- npx -y @modelcontextprotocol/server-filesystem ./repo
#
# The server keeps the agent inside ./repo. This lets it read there, except for the usual places of
# secrets, and asks before it changes anything. A tool that a later version adds is asked about too.
routes:
  engineers:
    channel: "#agent-approvals"
    reviewers: anyone
    timeout: 30m

rules:
  - name: secrets
    when: >-
      ((has(args.paths) ? args.paths : []) +
       (has(args.path) ? [args.path] : []) +
       (has(args.source) ? [args.source] : [])
      ).exists(path,
        path.matches("(?i)(^|[/\\\\])[.](env|envrc|ssh|aws|npmrc|netrc)([./\\\\]|$)") ||
        path.matches("(?i)[.](pem|key)([/\\\\]|$)"))
    then: deny
    reason: Files that hold secrets are off limits.

  - name: reading
    when: >-
      action in ["read_file", "read_text_file", "read_media_file", "read_multiple_files",
                 "list_directory", "list_directory_with_sizes", "list_allowed_directories",
                 "directory_tree", "search_files", "get_file_info"]
    then: allow

  - name: new folders
    action: create_directory
    then: allow

default_route: engineers
