import { $refId, Callbacks } from "@colyseus/schema";
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { churn } from "./churn.js";
import { Game, Item, must, type State, until } from "./game.js";
import { Lines, real, tree } from "./lines.js";

async function start(t: TestContext, inputs = false) {
  const lines = new Lines();
  const options = { write: lines.write, onError: (error: Error) => errors.push(error) };
  const errors: Error[] = [];
  const game = await Game.start({ recording: { ...options, props: { "Player.x": { predicted: true } } }, inputs });
  t.after(() => game.stop());
  const ana = await game.join(game.client(options));
  const bob = await game.join(game.client(options), true);
  await game.patch();
  return { lines, game, ana, bob, errors, options };
}

const idOf = (instance: object): number => (instance as { [$refId]: number })[$refId];

/** Numbers as a float32 field or the `number` type may carry them. */
const rounded = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value ?? null), (_, v: unknown) => (typeof v === "number" ? Math.fround(v) : v));

for (const seed of [1, 2, 3, 4]) {
  test(`every peer's recorded state is its real one, and only holds explain a difference (seed ${seed})`, async (t) => {
    const { lines, game, ana, errors, options } = await start(t, seed === 4);
    const change = churn(game.room, seed);
    for (let round = 0; round < 60; round++) {
      // Before the changes: Colyseus applies a pending splice twice to a client that gets the full state meanwhile.
      if (round === 20) await game.join(game.client(options));
      if (round === 40) await game.drop(ana, () => game.room.state.scores.set("away", 1));
      for (let i = 0; i < 8; i++) change();
      await game.patch();

      const server = lines.world("server");
      assert.deepEqual(tree(server), real(game.room.state));
      for (const view of game.views) {
        const world = lines.world(view.sessionId);
        assert.deepEqual(tree(world), real(view.state));
        const held = lines.holds(view.sessionId);
        for (const [id, props] of server) {
          assert.equal(world.has(id), !held.has(id), `round ${round}: actor ${id} is either there or held`);
          for (const prop of Object.keys(world.has(id) ? props : {})) {
            if (!held.has(`${id}.${prop}`)) assert.deepEqual(rounded(world.get(id)?.[prop]), rounded(props[prop]), `round ${round}: ${id}.${prop}`);
          }
        }
      }
    }

    for (const { sessionId } of game.views) {
      const sizes = (peer: string, to: string) => lines.find({ ev: "packet", peer, to }).map(({ bits }) => must(bits) / 8);
      assert.deepEqual(sizes("server", sessionId), game.wiretap.down.get(sessionId));
      assert.deepEqual(sizes(sessionId, "server"), game.wiretap.up.get(sessionId));
      assert.deepEqual(lines.find({ ev: "set", peer: sessionId }), [], "a client that writes nothing has no set");
    }
    // All that is not some item's is a frame's code, and its timing if it has any.
    const overheads: number[] = [];
    for (const { ev, bits = 0 } of lines.find({ peer: "server" })) {
      if (ev === "packet") overheads.push(bits);
      if (ev === "send") overheads.push(must(overheads.pop()) - bits);
    }
    assert.deepEqual(new Set(overheads), new Set(seed === 4 ? [8, 72] : [8]));
    assert.deepEqual([errors, lines.find({ ev: "gap" })], [[], []]);
  });
}

test("each field is charged its own bytes", async (t) => {
  const { lines, game, ana } = await start(t);
  const player = game.room.player(ana.sessionId);
  lines.events.length = 0;
  player.assign({ hp: 300, speed: 0.7, gold: 1000 });
  game.room.state.scores.set("abc", 1);
  game.room.state.tiles.push(1, 257);
  await game.patch();
  const sends = (to: string) => lines.find({ ev: "send", to }).filter((e) => e.prop).map((e) => [e.prop, must(e.bits) / 8, e.value]);
  // An operation's byte, then: a uint8, which wraps; a float32; an index, a key and a number;
  // twice an index and a uint8; a tagged uint16.
  const shared = [["hp", 2, 44], ["speed", 5, undefined], ["scores", 7, undefined], ["tiles", 6, [1, 1]]];
  assert.deepEqual(sends(must(game.views[1]).sessionId), shared);
  assert.deepEqual(sends(ana.sessionId).sort(), [...shared, ["gold", 4, undefined]].sort());
});

test("actors have the server's classes, and names that say where they are", async (t) => {
  const { lines, game, ana } = await start(t);
  const player = game.room.player(ana.sessionId);
  const [weapon, spare] = [new Item(), new Item()];
  player.weapon = weapon;
  player.bag.push(spare);
  await game.patch();
  const spawned = (instance: object) => lines.find({ ev: "spawn", peer: "server", actor: idOf(instance) }).map((e) => [e.class, e.name]);
  assert.deepEqual([game.room.state, player, weapon, spare].flatMap(spawned), [
    ["State", "state"],
    ["Player", `players.${ana.sessionId}`],
    ["Item", `players.${ana.sessionId}.weapon`],
    ["Item", `players.${ana.sessionId}.bag_${idOf(spare)}`],
  ]);
  assert.deepEqual((lines.find({ ev: "class", class: "Player" })[0]?.props as Record<string, unknown>).x, { predicted: true });
});

test("a write that Colyseus does not track is recorded, unsent and unheld", async (t) => {
  const { lines, game, ana } = await start(t);
  const player = game.room.player(ana.sessionId);
  lines.events.length = 0;
  player.untracked(() => (player.hp = 1));
  await game.patch();
  assert.deepEqual(lines.find({ prop: "hp" }).map((e) => [e.ev, e.value]), [["set", 1]]);
});

test("a client's overwrites are its own writes, in or out of a callback", async (t) => {
  const { lines, game, ana } = await start(t);
  const mine = must(ana.state.players.get(ana.sessionId));
  const seen: number[] = [];
  Callbacks.get(ana).listen(mine, "hp", (hp) => {
    seen.push(hp);
    if (hp < 50) mine.hp = 50;
  });
  const story = (prop: string) => lines.find({ peer: ana.sessionId, prop }).map((e) => [e.ev, e.path, e.value]);
  const before = lines.events.length;
  game.room.player(ana.sessionId).hp = 10;
  await game.patch();
  game.room.player(ana.sessionId).hp = 50;
  await game.patch();
  ana.state.scores.set("me", 9);
  await until("a poll with no patch", () => story("scores").length > 1);
  assert.deepEqual(tree(lines.world(ana.sessionId)), real(ana.state));
  lines.events.splice(0, before);
  assert.deepEqual(seen, [100, 10], "the game's callback ran as it would unrecorded");
  assert.deepEqual(story("hp"), [["apply", undefined, 10], ["set", undefined, 50], ["apply", undefined, 50]]);
  assert.deepEqual(story("scores"), [["set", ["me"], 9]]);
});

test("a client that reconnects by hand carries on, and one that was reloaded starts with a gap", async (t) => {
  const { lines, game, options } = await start(t);
  const first = game.client(options);
  let view = await game.join(first);
  const { sessionId } = view;
  for (const [client, gaps] of [[first, 0], [game.client(options), 1]] as const) {
    const seats = game.room.clients.length;
    view.reconnection.enabled = false;
    game.wiretap.cut(sessionId);
    await until("the drop", () => game.room.clients.length < seats && !view.connection.isOpen);
    game.room.state.round++;
    view = await game.adopt(await client.reconnect<State>(view.reconnectionToken));
    assert.deepEqual(tree(lines.world(sessionId)), real(view.state));
    assert.equal(lines.find({ ev: "gap", peer: sessionId }).length, gaps);
  }
  const comings = lines.find({ peer: "server", client: sessionId }).map((e) => e.reason ?? e.ev);
  assert.deepEqual(comings, ["join", "dropped", "join", "dropped", "join"]);
});
