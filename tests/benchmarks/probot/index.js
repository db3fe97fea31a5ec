// Verifies and parses every webhook, and stores nothing.
import { run } from "probot";

const server = await run((app) => app.onAny(() => {}));
console.log(`listening on http://127.0.0.1:${server.port}`);
