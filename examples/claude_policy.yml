# A policy to start from for Claude Code or the Claude Agent SDK. Put your own channel and people in it.
# Every tool comes to the gate, so one that no rule names, such as a new MCP tool, goes to people.
routes:
  engineers:
    channel: "#approvals"
    reviewers: anyone
rules:
  # An allowed call skips Claude's own prompt, so what reaches outside the project goes to people.
  - name: paths that climb out
    when: >-
      (has(args.file_path) && args.file_path.contains("..")) ||
      (has(args.path) && args.path.contains(".."))
    route: engineers
  - name: files outside the project
    action: Read
    when: has(context.cwd) && args.file_path.matches("^[/~]") && !args.file_path.startsWith(context.cwd + "/")
    route: engineers
  - name: searches outside the project
    when: has(context.cwd) && has(args.path) && args.path.matches("^[/~]") && !(args.path + "/").startsWith(context.cwd + "/")
    route: engineers
  - name: patterns outside the project
    action: Glob
    when: args.pattern.matches("^[/~]") || args.pattern.contains("..")
    route: engineers
  - name: the usual places of secrets
    when: >-
      ((has(args.file_path) ? [args.file_path] : []) + (has(args.path) ? [args.path] : []) +
       (has(args.paths) ? args.paths : []))
      .exists(path, path.matches("(?i)(^|/)[.](env|envrc|ssh|aws|npmrc|netrc)([./]|$)|[.](pem|key)$"))
    route: engineers
  - {action: Read, then: allow}
  - {action: Glob, then: allow}
  - {action: Grep, then: allow}
  - {action: TodoWrite, then: allow}
  - {action: "mcp__signoff__*", then: allow}
  - name: looking at the repository
    action: Bash
    when: args.command.runs("git status") || args.command.runs("git branch --list")
    then: allow
  # For MCP servers behind `signoff-agent mcp --prefix mcp. -- COMMAND`. A hint is the server's own
  # word, so give this prefix only to servers that you trust.
  - name: MCP tools that only read
    action: mcp.*
    when: context.annotations.readOnlyHint
    then: allow
  # Name those servers gated-... in Claude's settings, or the hook would ask about each call too.
  - {action: "mcp__gated-*", then: allow}
default_route: engineers
