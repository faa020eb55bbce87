import { maxName } from "./json.js";
import { type Leaf, sameLeaf, type Value } from "./schema.js";

/** A write to a property or, with a key, to a part of it. No value means a removal. */
export interface Edit {
  key?: string | number;
  value: Value | undefined;
}

/** The edits that turn one value of a property into the next, in order. */
export function edits(before: Value | undefined, after: Value | undefined): Edit[] {
  let parts: Edit[] | undefined;
  if (before instanceof Map && after instanceof Map) parts = mapEdits(before, after);
  else if (Array.isArray(before) && Array.isArray(after)) parts = arrayEdits(before, after);
  else if (sameLeaf(before, after)) parts = [];
  return parts ?? [{ value: after }];
}

function mapEdits(before: Map<string, Leaf>, after: Map<string, Leaf>): Edit[] | undefined {
  const parts: { key: string; value: Leaf | undefined }[] = [];
  for (const key of before.keys()) {
    if (!after.has(key)) parts.push({ key, value: undefined });
  }
  for (const [key, value] of after) {
    if (!sameLeaf(before.get(key), value)) parts.push({ key, value });
  }
  return parts.some(({ key }) => key.length > maxName) || mostly(parts, after.size) ? undefined : parts;
}

function arrayEdits(before: Leaf[], after: Leaf[]): Edit[] | undefined {
  if (after.length < before.length) {
    // Only a single removal is told as one: several would pass through arrays the game never had.
    let key = 0;
    while (key < after.length && sameLeaf(before[key], after[key])) key++;
    const single = after.length === before.length - 1 && after.every((value, i) => i < key || sameLeaf(before[i + 1], value));
    return single ? [{ key, value: undefined }] : undefined;
  }
  const parts: Edit[] = [];
  after.forEach((value, key) => {
    if (!sameLeaf(before[key], value)) parts.push({ key, value });
  });
  return mostly(parts, after.length) ? undefined : parts;
}

/** Whether the whole value is the shorter way to say it. A line costs about as much as eight elements. */
function mostly(parts: Edit[], size: number): boolean {
  return parts.length > 1 && parts.length * 8 > size;
}
