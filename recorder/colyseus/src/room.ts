import type { TypeContext } from "@colyseus/schema";
import { Connection, type Handlers } from "./connection.js";
import { Code, Frame, toBytes } from "./frame.js";
import { Holds } from "./holds.js";
import { toName } from "./json.js";
import { type Actor, Mirror, type Witness } from "./mirror.js";
import type { Recording, RoomOptions } from "./options.js";
import { defaultAddress, type Line, Outlet, report, type Source } from "./outlet.js";
import { arrivesIntact, asEncoded, type Field, type Instance, isCollection, isSchema, read, type Value } from "./schema.js";
import { Shadow, type Spending } from "./shadow.js";

/** What is used of @colyseus/core's Room. Members that start with `_` or `onMessage` are private there. */
interface Room {
  roomId: string;
  roomName: string;
  patchRate: number | null;
  state: unknown;
  clients: unknown[];
  broadcastPatch: () => boolean;
  _onJoin: (client: Client, ...rest: unknown[]) => unknown;
  _onLeave: (client: Client, code?: number) => unknown;
  _onMessage: (client: Client, data?: Uint8Array) => void;
  _events: { once(event: string, listener: () => void): void };
  _serializer: { encoder?: { context: TypeContext } };
  onMessageEvents: { events: Handlers };
  onMessageValidators: Record<string, unknown>;
}

interface Client {
  sessionId: string;
  readyState: number;
  view?: unknown;
  raw: (data: ArrayLike<number>, ...rest: unknown[]) => void;
}

/** One connected client. */
interface Seat {
  client: Client;
  connection: Connection;
  holds: Holds;
  /** From its first full state on. */
  shadow?: Shadow | undefined;
}

/** What a recording has been told, which the next room to join it continues from. */
interface Timeline {
  tick: number;
  mirror: Mirror;
  /** The id of the room being recorded. */
  room?: string | undefined;
}

/** By address. A recorder is shared by the whole process, and takes one server's ticks, which only rise. */
const timelines = new Map<string, Timeline>();

const socketOpen = 1;
const leaveReasons: Record<number, string> = { 1000: "quit", 1001: "quit", 1006: "dropped", 4000: "quit", 4001: "shutdown", 4002: "error" };

/**
 * Records a Colyseus room: its patches as ticks, its state, its messages, and
 * the bytes sent to each client. Call it in `onCreate`, as `recordRoom(this)`.
 *
 * An address takes one room at a time. While it is taken, other rooms run
 * unrecorded and tell `onError` so.
 *
 * @throws TypeError for a malformed address, a room of another Colyseus
 * version, or a room that already has clients. Nothing is thrown later.
 */
export function recordRoom(room: { readonly roomId: string; broadcastPatch(): unknown }, options: RoomOptions = {}): Recording {
  const inside = room as Partial<Room>;
  if (!(inside._onJoin && inside._onLeave && inside._onMessage && inside._events && inside.onMessageEvents && inside.onMessageValidators)) {
    throw new TypeError("repscope: recordRoom needs a Room of @colyseus/core 0.18; call it as recordRoom(this) in onCreate");
  }
  if (inside.clients?.length) {
    throw new TypeError("repscope: this room already has clients; call recordRoom in onCreate");
  }
  const address = options.address ?? defaultAddress;
  const timeline = (options.write ? undefined : timelines.get(address)) ?? { tick: -1, mirror: new Mirror() };
  if (timeline.room !== undefined) {
    report(options, new Error(`repscope: room ${room.roomId} is not recorded, because ${address} is recording room ${timeline.room}; give each room a recorder of its own`));
    return { close: () => Promise.resolve() };
  }
  const recorder = new RoomRecorder(room as Room, options, timeline);
  if (!options.write) timelines.set(address, timeline);
  return { close: () => recorder.close() };
}

class RoomRecorder implements Source, Witness {
  readonly peer = "server";
  readonly #outlet: Outlet;
  /** By session id. */
  readonly #seats = new Map<string, Seat>();
  /** Clients that left while the outlet was paused, of those the recorder knew. */
  readonly #unreported: (() => void)[] = [];
  readonly #announced = new Set<Seat>();
  readonly #classes = new Set<string>();
  #begun = false;
  #closed: Promise<void> | undefined;
  /** While a patch is going out: whether the state was polled for it, and the seats it has reached. */
  #patch: { polled: boolean; reached: Set<Seat> } | undefined;

  constructor(
    private readonly room: Room,
    private readonly options: RoomOptions,
    private readonly timeline: Timeline,
  ) {
    this.#outlet = new Outlet(options, this);
    timeline.room = room.roomId;
    this.#hook();
  }

  close(): Promise<void> {
    if (!this.#closed) {
      this.#step(() => { this.#poll(); });
      this.#closed = this.#outlet.close();
      this.timeline.room = undefined;
    }
    return this.#closed;
  }

  header(): Record<string, unknown> {
    const { roomName, roomId } = this.room;
    return { name: toName(`${roomName} ${roomId}`), game: toName(roomName), build: this.options.build, tick_rate: this.#rate() };
  }

  restate(): void {
    if (!this.#begun) return;
    this.emit({ ev: "tick", tick: this.timeline.tick });
    for (const leave of this.#unreported.splice(0)) leave();
    this.#classes.clear();
    // The recorder may be a new one, which has heard of nobody.
    for (const seat of this.#seats.values()) this.#announce(seat);
    this.timeline.mirror.poll(this.room.state, this, true);
    for (const seat of this.#seats.values()) this.#updateHolds(seat, true);
  }

  emit(line: Line): void {
    this.#outlet.emit(line);
  }

  spawn({ id, name, instance, fields }: Actor): void {
    const className = toName(instance.constructor.name || "Schema");
    if (!this.#classes.has(className)) {
      this.#classes.add(className);
      const props = new Map(fields.map((field) => [field.name, { ...this.options.props?.[`${className}.${field.name}`] }]));
      this.emit({ ev: "class", class: className, update_hz: this.#rate(), props });
    }
    this.emit({ ev: "spawn", actor: id, class: className, name, role: "authority" });
  }

  write(): Line {
    return { ev: "set" };
  }

  #rate(): number | undefined {
    return this.room.patchRate ? 1000 / this.room.patchRate : undefined;
  }

  /** The first step waits for the first event, since onCreate may yet set the state and the patch rate. */
  #step(work: () => void): void {
    this.#outlet.step(() => {
      if (!this.#begun) {
        this.#begun = true;
        this.#tick();
        this.#poll();
      }
      work();
    });
  }

  #tick(): void {
    this.emit({ ev: "tick", tick: ++this.timeline.tick });
  }

  #poll(): void {
    if (!this.#outlet.live || this.#patch?.polled) return;
    if (this.#patch) this.#patch.polled = true;
    this.timeline.mirror.poll(this.room.state, this);
  }

  #hook(): void {
    const { room } = this;
    const { broadcastPatch, _onJoin, _onLeave, _onMessage } = room;
    room.broadcastPatch = () => {
      const reached = new Set<Seat>();
      this.#step(() => { this.#tick(); });
      // Timers and onBeforePatch run inside, so the poll waits for the first frame of the patch.
      this.#patch = { polled: false, reached };
      try {
        return broadcastPatch.call(room);
      } finally {
        this.#step(() => {
          this.#poll();
          for (const seat of this.#seats.values()) {
            if (!reached.has(seat)) this.#updateHolds(seat);
          }
        });
        this.#patch = undefined;
      }
    };
    room._onJoin = (client, ...rest) => {
      const { raw } = client;
      client.raw = (data, ...more) => {
        if (client.readyState === socketOpen) this.#step(() => { this.#send(client, new Frame(toBytes(data))); });
        raw.call(client, data, ...more);
      };
      return _onJoin.call(room, client, ...rest);
    };
    room._onLeave = (client, code) => {
      this.#step(() => { this.#leave(client, code); });
      return _onLeave.call(room, client, code);
    };
    room._onMessage = (client, data) => {
      this.#receive(client, data, () => { _onMessage.call(room, client, data); });
    };
    room._events.once("disconnect", () => void this.close());
  }

  #seatOf(client: Client): Seat | undefined {
    const seat = this.#seats.get(client.sessionId);
    return seat?.client === client ? seat : undefined;
  }

  #announce(seat: Seat): void {
    if (this.#outlet.live) this.#announced.add(seat);
    this.emit({ ev: "join", client: seat.client.sessionId });
  }

  #leave(client: Client, code: number | undefined): void {
    const seat = this.#seatOf(client);
    if (!seat) return;
    this.#seats.delete(client.sessionId);
    if (!this.#announced.delete(seat)) return;
    const leave = (): void => {
      this.emit({ ev: "leave", client: client.sessionId, reason: code === undefined ? undefined : (leaveReasons[code] ?? `code ${code}`) });
      seat.holds.releaseAll(this.timeline.mirror);
    };
    if (this.#outlet.live) leave();
    else this.#unreported.push(leave);
  }

  #send(client: Client, frame: Frame): void {
    const { sessionId } = client;
    if (frame.code === Code.join) {
      const connection = new Connection(this.#outlet, sessionId, sessionId, frame);
      const seat = { client, connection, holds: new Holds(this.#outlet, sessionId) };
      this.#seats.set(sessionId, seat);
      this.#announce(seat);
    }
    // By id, because after a reconnection the earlier Client writes to the new socket.
    const seat = this.#seats.get(sessionId);
    if (!seat) return;
    if (!frame.carriesState) {
      seat.connection.send(frame);
      return;
    }
    let spent: Map<number, Spending> | undefined;
    try {
      this.#poll();
      spent = this.#decode(seat, frame);
      this.#updateHolds(seat);
      this.#patch?.reached.add(seat);
    } finally {
      // Whatever went wrong, the client counts this frame, so this end must too.
      seat.connection.send(frame);
    }
    if (!this.#outlet.live) return;
    if (spent) this.#itemize(seat, spent);
    else this.emit({ ev: "send", to: sessionId, what: frame.purpose, bits: (frame.bytes.length - frame.offset) * 8 });
  }

  #decode(seat: Seat, frame: Frame): Map<number, Spending> | undefined {
    const { state, _serializer } = this.room;
    if (frame.code === Code.state && isSchema(state) && _serializer.encoder) seat.shadow = new Shadow(state, _serializer.encoder.context);
    const { shadow } = seat;
    // A shadow that throws is out of step for good, and stays gone.
    seat.shadow = undefined;
    const spent = shadow?.decode(frame.bytes, frame.offset);
    seat.shadow = shadow;
    return spent;
  }

  #updateHolds(seat: Seat, everything = false): void {
    if (seat.shadow && this.#outlet.live) seat.holds.update(this.timeline.mirror, seat.shadow, seat.client.view, everything);
  }

  #itemize({ client, holds }: Seat, spent: Map<number, Spending>): void {
    const to = client.sessionId;
    for (const [actor, { instance, fresh, header, fields }] of spent) {
      const written = this.timeline.mirror.actors.get(actor);
      for (const [field, bytes] of fields) {
        const value = written?.fields.includes(field) ? wireValue(written, field, instance, holds) : undefined;
        this.emit({ ev: "send", to, actor, prop: field.name, bits: bytes * 8, value });
      }
      // The spawn comes last, to make these fields its own. The patch after a full
      // state repeats the changes that were pending, which no game can avoid.
      if (fresh || header > 0) this.emit({ ev: "send", to, actor, what: fresh ? "spawn" : "header", bits: header * 8 });
    }
  }

  #receive(client: Client, data: Uint8Array | undefined, dispatch: () => void): void {
    let deliver = dispatch;
    this.#step(() => {
      const connection = this.#seatOf(client)?.connection;
      if (!connection || !data) return;
      const seq = connection.receive();
      const frame = parseUntrusted(data);
      if (frame?.type === undefined) return;
      const handlers = this.room.onMessageEvents.events;
      const own = frame.code === Code.bytes ? `_$b${frame.type}` : String(frame.type);
      const key = handlers[own] || frame.code === Code.request ? own : "*";
      const excuse = this.room.onMessageValidators[own] ? "validation" : "refused";
      deliver = () => { connection.deliver(frame, seq, handlers, key, excuse, dispatch); };
    });
    deliver();
  }
}

/** What was sent of a field, if that is not what was written. `copy` is the actor in the client's shadow. */
function wireValue(actor: Actor, field: Field, copy: Instance, holds: Holds): Value | undefined {
  const written = actor.values[field.index];
  // A collection travels as edits. If those leave the client with something else, that is
  // a fault to be found, and giving the result as the wire's value would excuse it.
  const wire = isCollection(field) && !holds.has(actor, field) ? asEncoded(field, written) : read(copy, field);
  return arrivesIntact(written, wire) ? undefined : wire;
}

/** A player's malformed frame is the game's to refuse, and must not cost the recording a gap. */
function parseUntrusted(data: Uint8Array): Frame | undefined {
  try {
    return new Frame(toBytes(data));
  } catch {
    return undefined;
  }
}
