/** Where event lines go. */
export interface Options {
  /** `host:port` of `repscope record`. The default is `127.0.0.1:7317`. */
  address?: string | undefined;
  /** The `--token` that `repscope record` was given, if any. */
  token?: string | undefined;
  /** Takes whole event lines in place of `address`: for a file, or a transport of your own. */
  write?: ((lines: string) => void) | undefined;
  /** Hears why recording is interrupted, once per outage. Without it nothing is said. */
  onError?: ((error: Error) => void) | undefined;
}

/** Options of `recordRoom`. */
export interface RoomOptions extends Options {
  /** The game's version, shown by `repscope info` and `repscope compare`. */
  build?: string | undefined;
  /** What the schema cannot say about a field, keyed by `Class.field`. */
  props?: Record<string, PropertyOptions> | undefined;
}

/** What `repscope diff` and `repscope doctor` should know about one field. */
export interface PropertyOptions {
  /** Clients write this field ahead of the server on purpose. */
  predicted?: boolean;
  /** How far a client's number may be from the server's and still be equal. */
  tolerance?: number;
  /** Puts the actor on the inspector's map by this field. */
  use?: "position" | "yaw";
}

/** Options of `recordClient`. */
export interface ClientOptions extends Options {
  /** Record only rooms of this name, and so leave out a lobby or a chat. */
  room?: string | undefined;
}

/** A recording in progress. It ends by itself with the room. */
export interface Recording {
  /** Stops recording, and resolves once the last lines are sent or two seconds have passed. Never rejects. */
  close(): Promise<void>;
}
