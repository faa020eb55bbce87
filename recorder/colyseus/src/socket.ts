/** One connection to the recorder. */
export interface Socket {
  write(lines: string): void;
  /** Bytes written that the system has not yet taken. */
  backlog(): number;
  /** Closes after what was written. */
  end(): void;
  destroy(): void;
}

export interface SocketEvents {
  open(): void;
  /** Called once, whether or not the socket ever opened. */
  close(cause: string): void;
}

export interface Address {
  host: string;
  port: number;
}

export function parseAddress(address: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:/\s]+)):(\d{1,5})$/.exec(address) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) < 1 || Number(port) > 65535) {
    throw new TypeError(`repscope: address ${JSON.stringify(address)} must be host:port, such as "127.0.0.1:7317"`);
  }
  return { host, port: Number(port) };
}

/** Connects by TCP where there is TCP, and by WebSocket in a browser. */
export function dial(address: Address, events: SocketEvents): Socket {
  // Asked for at run time, so that a bundler sees no import of a Node module.
  const net = (globalThis as { process?: Partial<NodeJS.Process> }).process?.getBuiltinModule?.("node:net");
  if (net === undefined) return dialWebSocket(address, events);

  const socket = net.connect({ ...address, noDelay: true }).unref();
  let said = "";
  let failure = "the connection closed";
  socket.setEncoding("utf8");
  socket.on("connect", () => { events.open(); });
  socket.on("data", (text: string) => { said = (said + text).slice(0, maxRefusal); });
  socket.on("error", (error: NodeJS.ErrnoException) => { failure = error.message || (error.code ?? failure); });
  socket.on("close", () => { events.close(refusal(said) ?? failure); });
  return {
    // As a Buffer, the backlog is counted in bytes and holds no rope of strings.
    write: (lines) => socket.write(Buffer.from(lines)),
    backlog: () => socket.writableLength,
    end: () => socket.end(),
    destroy: () => socket.destroy(),
  };
}

function dialWebSocket({ host, port }: Address, events: SocketEvents): Socket {
  const socket = new WebSocket(`ws://${host.includes(":") ? `[${host}]` : host}:${port}/`);
  let said = "";
  socket.onopen = () => { events.open(); };
  socket.onmessage = (message) => { said = (said + String(message.data)).slice(0, maxRefusal); };
  socket.onclose = () => { events.close(refusal(said) ?? "the connection closed"); };
  return {
    write: (lines) => { socket.send(lines); },
    backlog: () => socket.bufferedAmount,
    end: () => { socket.close(); },
    destroy: () => { socket.close(); },
  };
}

const maxRefusal = 4096;

/** The recorder says one thing only: why it is about to hang up. */
function refusal(said: string): string | undefined {
  try {
    const { error } = JSON.parse(said) as { error?: unknown };
    return typeof error === "string" ? error : undefined;
  } catch {
    return undefined;
  }
}
