// Prints, as JSON, what Chrome DevTools makes of the trace file given.
import { readFileSync } from 'node:fs';
import { polyfillDOMRect } from '@paulirish/trace_engine/analyze-trace.mjs';
import { TraceModel } from '@paulirish/trace_engine';

polyfillDOMRect();
const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], 'utf8')).traceEvents);
const { Meta, Renderer, Flows } = model.parsedTrace().data;

const threads = [...Renderer.processes.values()].flatMap((p) => [...p.threads.values()]);
console.log(JSON.stringify({
  peers: [...Meta.processNames.values()].map((e) => e.args.name),
  ticks: threads.flatMap((t) => t.entries).filter((e) => e.cat === 'ticks').length,
  flows: Flows.flows.filter(([from, to]) => from.pid !== to.pid).length,
}));
