#!/bin/sh
# A CI step that asks where to deploy, and then deploys only with approval.
set -eu

region=$(signoff-agent ask --timeout 30m --choice eu-west --choice us-east "Which region first?")

signoff-agent run --timeout 30m --action deploy --rollback "Deploy the previous tag" \
    -- echo "Deployed to $region"
