# The Slack app. `signoff init` prints a link that creates it from this file.
display_information:
  name: Signoff
  description: AI agents ask here before they do anything risky.
  background_color: "#1d3b53"
features:
  bot_user:
    display_name: Signoff
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /signoff
      description: See what waits for you, or name a stand-in
      usage_hint: pending | find WORDS | show ID | away @colleague until DATE | back | help
      should_escape: true
oauth_config:
  scopes:
    bot: # none of these reads messages
      - commands # /signoff
      - chat:write # cards and DMs
      - files:write # attachments, and what a card cuts; all else works without it
      - users:read # who clicked, and whether they are a full member
      - users:read.email # reviewers named by e-mail
      - usergroups:read # reviewers named by user group
      - channels:read # public channels and their members
      - groups:read # private channels that the bot is in, and their members
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
