/** A reference to an actor, as a value. */
export class Ref {
  constructor(readonly id: number | string) {}
}

/** Levels kept of a message's payload. Event lines allow 64. */
const maxDepth = 60;

/** UTF-16 units that always fit the 1,024 bytes event lines allow a name. */
export const maxName = 340;

/** Fits text chosen by the game, or by a player, into a name. */
export function toName(text: string): string {
  return text === "" ? "(empty)" : text.slice(0, maxName);
}

/** Like JSON.stringify, but exact for big integers, NaN, infinities, maps and bytes. */
export function toJSON(value: unknown, depth = 0): string {
  switch (typeof value) {
    case "string":
      return JSON.stringify(value);
    case "number":
      return Number.isFinite(value) ? String(value) : `{"$float":"${value}"}`;
    case "bigint":
    case "boolean":
      return String(value);
    case "object":
      return value === null ? "null" : containerToJSON(value, depth + 1);
    default:
      return "null";
  }
}

function containerToJSON(value: object, depth: number): string {
  if (value instanceof Ref) return `{"$actor":${toJSON(value.id)}}`;
  if (value instanceof Date) return JSON.stringify(value);
  if (depth > maxDepth) return '"(too deep)"';
  if (Array.isArray(value) || value instanceof Set || value instanceof Uint8Array) {
    return `[${Array.from(value as Iterable<unknown>, (element) => toJSON(element, depth)).join(",")}]`;
  }
  const entries: Iterable<[unknown, unknown]> = value instanceof Map ? value : Object.entries(value);
  let members = "";
  for (const [key, member] of entries) {
    if (member !== undefined) members += `,${JSON.stringify(String(key))}:${toJSON(member, depth)}`;
  }
  return `{${members.slice(1)}}`;
}
