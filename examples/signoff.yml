# The policy that the examples expect. Put your own channels and people in it.
routes:
  support:
    channel: "#approvals"
    reviewers: anyone
  managers:
    reviewers: [lee@example.com]
rules:
  - name: large refunds need a manager
    action: refund
    when: args.amount > 5000
    route: managers
  - name: other refunds are routine
    action: refund
    then: allow
    limits: [{sum: args.amount, max: 20000, per: 1d}]
default_route: support
