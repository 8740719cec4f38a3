# A GitHub Actions job that deploys once people in Slack approve. Save it in .github/workflows/.
# The runner has to reach Signoff. SIGNOFF_REPOSITORY is the git address of your clone of Signoff.
name: Deploy
on: workflow_dispatch

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Install the SDK
        run: pipx install "git+$SIGNOFF_REPOSITORY#subdirectory=agent_client"
        env:
          SIGNOFF_REPOSITORY: ${{ vars.SIGNOFF_REPOSITORY }}
      - name: Deploy, once approved
        # With `exec`, cancelling the job signals signoff-agent, which withdraws the request.
        run: >-
          exec signoff-agent run --action deploy --timeout 30m --run-id "$GITHUB_RUN_ID"
          --context "repository=$GITHUB_REPOSITORY" --context "started_by=$GITHUB_ACTOR"
          -- ./deploy.sh "$GITHUB_SHA"
        env:
          SIGNOFF_URL: ${{ vars.SIGNOFF_URL }}
          SIGNOFF_API_KEY: ${{ secrets.SIGNOFF_API_KEY }}
