# The demo's policy.
admins: [lee@example.com]
policy_route: policy-changes
link_hosts: [git.example.com]
roles:
  finance: [ana@example.com, ben@example.com]
routes:
  support:
    channel: "#support"
    reviewers: anyone
  large-refunds:
    channel: "#finance"
    reviewers: role:finance
    quorum: 2
    require_reason: always
    timeout: 4h
    on_timeout: escalate
    escalate_to: managers
  urgent:
    channel: "#support"
    reviewers: sam@example.com
    timeout: $urgent_timeout
    on_timeout: escalate
    escalate_to: managers
  payouts:
    channel: "#support"
    reviewers: sam@example.com
    next: finance
  finance:
    channel: "#finance"
    reviewers: role:finance
    delegates: sam@example.com
  vouchers:
    channel: "#vouchers"
    reviewers: anyone
  managers:
    reviewers: lee@example.com
  policy-changes:
    channel: "#finance"
    reviewers: [ben@example.com, lee@example.com]
rules:
  - name: small refunds
    action: refund
    when: args.amount > 0 && args.amount <= 50
    then: allow
    limits: [{sum: args.amount, max: 100, per: 1d, by: args.order}]
  - name: large refunds
    action: refund
    when: args.amount > 500
    route: large-refunds
  - name: no exports
    action: export_*
    then: deny
    reason: Customer data stays in the shop.
  - name: reprints
    action: reprint_label
    repeats: {for: 15m, max: 10, vary: [order]}
  - {action: stop_parcel, route: urgent}
  - {action: change_payout_account, route: payouts}
  - {action: waive_invoice, route: finance}
  - {action: send_voucher, route: vouchers}
default_route: support
