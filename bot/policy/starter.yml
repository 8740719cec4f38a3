# Signoff's policy: what agents may do alone, and who decides the rest.
# Check it with `signoff policy check`. A running server picks up each saved change.

# roles:                            # named lists, used below as role:finance
#   finance: [ana@example.com, U024BE7LH, "@finance-team"]   # e-mail, user id, user group

routes:                             # who is asked, where, and for how long
  approvals:
    channel: "#approvals"           # keep the quotes; without a channel, reviewers get DMs
    reviewers: anyone               # the full members of that channel, or a list of people
    timeout: 1h                     # then the request expires, and nothing runs

#   large-refunds:
#     channel: "#finance"
#     reviewers: [role:finance]
#     quorum: 2                     # any | all | majority | a number
#     require_reason: always        # always | reject | never
#     timeout: 30m
#     remind: 10m
#     on_timeout: escalate          # block | escalate | approve
#     escalate_to: managers
#   managers:
#     reviewers: [lee@example.com]

rules:                              # the first match wins; with none, people decide everything
#   - name: small refunds
#     action: refund                # a glob; `agent` is one too
#     when: args.amount > 0 && args.amount <= 50
#     then: allow                   # allow | deny | notify | review | ask
#     limits:                       # past a limit, people decide
#       - {sum: args.amount, max: 2000, per: 1d}
#   - name: large refunds
#     action: refund
#     when: args.amount > 500
#     route: large-refunds

default_route: approvals            # without one, what no rule matches is denied

# admins: [lee@example.com]         # they see the whole queue, and may pause an agent
# policy_route: approvals           # lets admins change rules in Slack, with this route's approval
# audit_channel: "#signoff-audit"   # gets the head of the audit log daily
