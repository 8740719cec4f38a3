"""fastmcp's plain proxy, in front of the command on its command line. It has its own Python."""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    transports = import_module("fastmcp.client.transports")
    server = transports.StdioTransport(sys.argv[1], sys.argv[2:], env=dict(os.environ))
    proxy = import_module("fastmcp.server").create_proxy(server)
    proxy.run(show_banner=False, log_level="WARNING")
