// Ask, wait, claim and report, from TypeScript. First:
//   npm install openapi-fetch
//   npx openapi-typescript "$SIGNOFF_URL/openapi.json" --output signoff.d.ts
import createClient from "openapi-fetch";
import type { paths } from "./signoff.js";

const signoff = createClient<paths>({
  baseUrl: process.env.SIGNOFF_URL,
  headers: { Authorization: `Bearer ${process.env.SIGNOFF_API_KEY}` },
});

function ok<T>(reply: { data?: T; error?: unknown }): T {
  if (reply.data === undefined) throw new Error(JSON.stringify(reply.error));
  return reply.data;
}

const body = { action: "refund", args: { order_id: "A-17", amount: 120 } };
let request = ok(await signoff.POST("/v1/requests", { body }));
const path = { id: request.id };

while (request.status === "pending") {
  request = ok(await signoff.GET("/v1/requests/{id}", { params: { path, query: { wait: 25 } } }));
}

// The claim succeeds once, and only for an approved request. A reviewer may have edited `args`.
const { digest } = request;
const { args } = ok(await signoff.POST("/v1/requests/{id}/claim", { params: { path }, body: { digest } }));
console.log(`Refunding ${args.amount} for ${args.order_id}`);

ok(await signoff.POST("/v1/requests/{id}/outcome", { params: { path }, body: { status: "succeeded" } }));
