// Weir's Node client as an agent. To run jobs, `weir work` loads it as a module of tasks.
// bench/driver/agent.py describes the protocol.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { openSync } from "node:fs";
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import type * as Pg from "pg";
import * as weir from "weir";

interface Settings {
  schema: string;
  jobs: number;
  batch: number;
  padding?: number;
  raw?: boolean;
  async?: boolean;
}
interface Args {
  id: number;
  padding?: string;
}

const settings: Settings = JSON.parse(process.env.BENCH_SETTINGS ?? String(process.argv[3]));
const padding = settings.padding
  ? randomBytes(settings.padding * 0.75).toString("base64")
  : undefined;
const say = (message: object) => console.log(JSON.stringify(message));
const tally = { count: 0, id_sum: 0, padding: 0, times: [] };

function count(args: Args): void {
  tally.padding += args.padding?.length ?? 0;
  tally.id_sum += args.id;
  tally.count++;
}

const noop = weir.task<Args>("noop", settings.async ? async (args) => count(args) : count);

// The worker connects only once this has returned.
weir.onStart(async () => {
  const input = new Socket({ fd: openSync(`/proc/${process.ppid}/fd/0`, "r"), writable: false });
  const lines = createInterface({ input });
  let hasStarted = false;
  lines.on("line", () => {
    if (hasStarted) say({ count: tally.count });
    hasStarted = true;
  });
  lines.on("close", () => {
    say(tally);
    process.kill(process.ppid);
  });
  say({});
  await once(lines, "line");
});

async function enqueueInBulk(
  pg: typeof Pg,
  { schema, jobs, batch, raw }: Settings,
): Promise<object> {
  weir.useSchema(schema);
  const start = performance.now();
  const connection = new pg.Client(process.env.BENCH_DATABASE);
  await connection.connect();
  for (let id = 0; id < jobs; id += batch) {
    const all = Array.from({ length: Math.min(batch, jobs - id) }, (_, i) => ({
      id: id + i,
      padding,
    }));
    if (raw && batch === 1)
      await connection.query(`select * from ${schema}.enqueue('noop', $1)`, all);
    else if (raw) await connection.query(`select * from ${schema}.enqueue_each('noop', $1)`, [all]);
    else if (batch === 1) await noop.enqueue(connection, { id, padding });
    else await noop.enqueueEach(connection, all);
  }
  await connection.end();
  return { seconds: (performance.now() - start) / 1000 };
}

async function timeCalls(pg: typeof Pg, { schema }: Settings): Promise<object> {
  weir.useSchema(schema);
  const pool = new pg.Pool({ connectionString: process.env.BENCH_DATABASE });
  const client = new weir.Client(pool);
  const queue = String(process.pid);
  const milliseconds: Record<string, number> = {};
  async function timed<T>(name: string, call: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const answer = await call();
    milliseconds[name] = performance.now() - start;
    return answer;
  }
  async function get(): Promise<weir.ClaimedJob> {
    const job = await timed("get", () => client.get(queue, { timeout: 10 }));
    if (!job) throw new Error("no job came");
    return job;
  }

  // The first round connects, and has the server compile Weir's functions.
  for (let round = 0; round < 2; round++) {
    const args = { to: "zoë" };
    await timed("enqueue", () => weir.enqueue(pool, "invoice", args, { queue, unique: true }));
    let job = await get();
    await timed("release", () => job.release());
    job = await get();
    await timed("fail", () => job.fail("declined", { retry_in: 0 }));
    job = await get();
    await timed("progress", () => job.progress(0.5));
    await timed("complete", () => job.complete());
    const batch = await timed("openBatch", () => weir.openBatch(pool));
    const jobs = Array.from({ length: 100 }, (_, n) => weir.job(`kind-${n}`));
    await timed("enqueueEach", () =>
      weir.enqueueEach(pool, "invoice", Array(100).fill(args), { batch }),
    );
    await timed("enqueueMany", () => weir.enqueueMany(pool, jobs));
    await timed("sealBatch", () => weir.sealBatch(pool, batch));
  }
  await client.close();
  await pool.end();
  return milliseconds;
}

const command = { enqueue_in_bulk: enqueueInBulk, time_calls: timeCalls }[String(process.argv[2])];
if (command) {
  const pg = createRequire(new URL("../../../clients/node/", import.meta.url))("pg");
  say({});
  await once(createInterface({ input: process.stdin }), "line");
  say(await command(pg, settings));
}
