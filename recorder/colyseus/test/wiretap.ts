import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Wiretap is a TCP proxy that measures each session's WebSocket messages, knowing nothing of Colyseus. */
export class Wiretap {
  /** Payload sizes in bytes, in order, by session id. */
  readonly down = new Map<string, number[]>();
  readonly up = new Map<string, number[]>();
  readonly #sockets = new Map<Socket, string | undefined>();
  readonly #server;

  private constructor(target: number) {
    this.#server = createServer({ noDelay: true }, (client) => {
      const server = connect({ port: target, host: "127.0.0.1", noDelay: true });
      this.#sockets.set(client, undefined);
      client.once("data", (request: Buffer) => {
        const session = /^GET \S*[?&]sessionId=([\w-]+)/.exec(request.toString("latin1"))?.[1];
        if (session === undefined) return;
        this.#sockets.set(client, session);
        const up = measure(sizesOf(this.up, session));
        up(request);
        client.on("data", up);
        server.on("data", measure(sizesOf(this.down, session)));
      });
      for (const [from, to] of [[client, server], [server, client]] as const) {
        from.pipe(to);
        from.on("error", () => undefined).on("close", () => to.destroy());
      }
    });
  }

  static async start(target: number): Promise<Wiretap> {
    const tap = new Wiretap(target);
    await once(tap.#server.listen(0, "127.0.0.1"), "listening");
    return tap;
  }

  get port(): number {
    return (this.#server.address() as AddressInfo).port;
  }

  cut(session: string): void {
    for (const [socket, id] of this.#sockets) if (id === session) socket.destroy();
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets.keys()) socket.destroy();
  }
}

function sizesOf(sizes: Map<string, number[]>, session: string): number[] {
  const list = sizes.get(session) ?? [];
  sizes.set(session, list);
  return list;
}

/** Skips the HTTP head of a stream, then notes the size of each binary frame. */
function measure(sizes: number[]): (chunk: Buffer) => void {
  let rest = Buffer.alloc(0);
  let upgraded = false;
  return (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    if (!upgraded) {
      const end = rest.indexOf("\r\n\r\n");
      if (end < 0) return;
      [rest, upgraded] = [rest.subarray(end + 4), true];
    }
    while (rest.length >= 2) {
      const short = rest.readUInt8(1) & 127;
      const head = 2 + (short === 126 ? 2 : short === 127 ? 8 : 0) + (rest.readUInt8(1) & 128 ? 4 : 0);
      if (rest.length < head) return;
      const size = short === 126 ? rest.readUInt16BE(2) : short === 127 ? Number(rest.readBigUInt64BE(2)) : short;
      if (rest.length < head + size) return;
      if ((rest.readUInt8(0) & 15) === 2) sizes.push(size);
      rest = rest.subarray(head + size);
    }
  };
}
