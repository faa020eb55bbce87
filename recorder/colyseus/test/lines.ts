// Reads event lines back, by the rules of their documentation alone.
import assert from "node:assert/strict";

export interface Event {
  ev: string;
  peer?: string;
  actor?: number | string;
  prop?: string;
  path?: [string | number];
  value?: unknown;
  to?: string | string[];
  bits?: number;
  [field: string]: unknown;
}

/** Each actor's properties, by id. */
export type World = Map<string, Record<string, unknown>>;

/** JSON.parse, with integers too big for a float kept as text. */
export function parse(json: string): unknown {
  return JSON.parse(json.replace(/(?<=[:,[]\s*)(-?\d{17,})(?=\s*[,\]}])/g, '"$1"'));
}

export class Lines {
  readonly events: Event[] = [];

  readonly write = (text: string): void => {
    assert.ok(text.endsWith("\n"), "lines are handed over whole");
    for (const line of text.slice(0, -1).split("\n")) this.events.push(parse(line) as Event);
  };

  /** The events that have all these fields. */
  find(fields: Partial<Event>): Event[] {
    return this.events.filter((event) => Object.entries(fields).every(([key, value]) => event[key] === value));
  }

  world(peer: string): World {
    const world: World = new Map();
    for (const { ev, actor, prop = "", path, value } of this.find({ peer })) {
      const id = String(actor);
      if (ev === "spawn") world.set(id, world.get(id) ?? {});
      if (ev === "destroy") world.delete(id);
      if (!["set", "apply", "sample", "unset"].includes(ev)) continue;
      const props = world.get(id);
      assert.ok(props, `${peer} wrote ${prop} of actor ${id}, which it does not have`);
      const [holder, key] = path ? [props[prop] as object, path[0]] : [props, prop];
      if (ev !== "unset") Reflect.set(holder, key, structuredClone(value));
      else if (Array.isArray(holder)) holder.splice(key as number, 1);
      else Reflect.deleteProperty(holder, key);
    }
    return world;
  }

  /** The holds in force for a client, as `actor` or `actor.prop`. */
  holds(client: string): Set<string> {
    const held = new Set<string>();
    for (const { ev, actor, prop, to } of this.find({ peer: "server" })) {
      const key = prop === undefined ? String(actor) : `${String(actor)}.${prop}`;
      if (ev === "hold" && to === client) held.add(key);
      if (ev === "release" && to === client) held.delete(key);
      if (ev === "destroy") for (const k of held) if (k.split(".")[0] === key) held.delete(k);
    }
    return held;
  }
}

/** A world as the tree that Colyseus's toJSON gives. Every actor must hang from the root. */
export function tree(world: World): unknown {
  const reached = new Set<string>();
  const expand = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(expand);
    if (!("$actor" in value)) return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, expand(member)]));
    reached.add(String(value.$actor));
    // `repscope state` has no row for an actor without properties.
    return expand(world.get(String(value.$actor)) ?? {});
  };
  const root = expand({ $actor: 0 });
  assert.deepEqual([...world.keys()].filter((id) => !reached.has(id)), [], "actors that should have been destroyed");
  return root;
}

/** A real state, in the same form. */
export function real(state: { toJSON(): unknown }): unknown {
  return JSON.parse(JSON.stringify(state.toJSON(), (_, value: unknown) => (typeof value === "bigint" ? String(value) : value)));
}
