// A room and two clients in one process, with a bug for repscope to find: one
// client heals itself. Start `repscope record -o game.rscope`, then run this.
import { type Client as Seat, Room, Server } from "@colyseus/core";
import { schema, type SchemaType, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { recordClient, recordRoom } from "@repscope/colyseus";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const Player = schema({ x: t.number().default(0), y: t.number().default(0), hp: t.uint8().default(100) }, "Player");
const State = schema({ players: t.map(Player) }, "State");
type State = SchemaType<typeof State>;

const options = { address: process.argv[2], onError: console.warn };

class Arena extends Room<{ state: State }> {
  override state = new State();

  override onCreate(): void {
    recordRoom(this, options);
    this.onMessage("move", (seat, step: { x: number; y: number }) => {
      const player = this.state.players.get(seat.sessionId);
      player?.assign({ x: player.x + step.x, y: player.y + step.y });
    });
    this.clock.setTimeout(() => { this.state.players.forEach((player) => (player.hp -= 40)); }, 500);
  }

  override onJoin(seat: Seat): void {
    this.state.players.set(seat.sessionId, new Player());
  }
}

const http = createServer();
const server = new Server({ transport: new WebSocketTransport({ server: http }), greet: false });
server.define("arena", Arena);
await server.listen(0, "127.0.0.1");

async function play(heals: boolean): Promise<void> {
  const client = new Client(`ws://127.0.0.1:${(http.address() as AddressInfo).port}`);
  const recording = recordClient(client, options);
  const room = await client.joinOrCreate<State>("arena");
  for (let frame = 0; frame < 120; frame++) {
    await sleep(33);
    room.send("move", { x: heals ? 5 : -5, y: Math.sin(frame / 10) * 10 });
    // The bug: only the server may change hp.
    if (heals && frame === 45) room.state.players.get(room.sessionId)?.assign({ hp: 110 });
  }
  await room.leave();
  await recording.close();
}

await Promise.all([play(false), play(true)]);
await server.gracefullyShutdown();
