export { recordClient } from "./client.js";
export type { ClientOptions, Options, PropertyOptions, Recording, RoomOptions } from "./options.js";
export { recordRoom } from "./room.js";
