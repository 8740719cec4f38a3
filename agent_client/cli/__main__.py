from agent_client.cli import main

main()
