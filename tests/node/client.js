// The TypeScript SDK's client, driven by a test: node client.js PLAN. Prints a line for each call.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { command, url, token, mode, calls } = JSON.parse(process.argv[2]);
const client = new Client(
  { name: "typescript", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Ada" } }));
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), {
        requestInit: { headers: { Authorization: `Bearer ${token}` } },
      })
    : new StdioClientTransport({ command: command[0], args: command.slice(1), env: process.env }),
);
const { tools } = await client.listTools();
const version = client.getNegotiatedProtocolVersion();
console.log(JSON.stringify({ version, tools: tools.map((tool) => tool.name) }));
for (const [name, args] of calls) {
  const progress = [];
  const onprogress = (step) => progress.push(step);
  const result = await client.callTool({ name, arguments: args }, { onprogress });
  console.log(JSON.stringify({ ...result, progress }));
}
await client.close();
