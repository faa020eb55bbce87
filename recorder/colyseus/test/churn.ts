import { type Arena, Item, Sword } from "./game.js";

/** Returns a function that makes one random, legal change to the room's state or to a view. */
export function churn(room: Arena, seed: number): () => void {
  const below = (n: number): number => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * n);
  };
  const any = <T>(list: Iterable<T>): T | undefined => {
    const all = [...list];
    return all[below(all.length)];
  };
  const item = (): Item => (below(3) ? new Item({ kind: `k${below(99)}`, count: below(9) }) : new Sword({ kind: "검", count: 1, damage: -below(500) }));
  const { state } = room;
  const player = () => any(state.players.values());
  const hidden = () => any([...state.chests.values(), ...state.hand]);
  const changes: (() => unknown)[] = [
    () => state.round++,
    () => (state.title = below(2) ? `"${below(99)}"\n` : undefined),
    () => (state.level = `level ${below(99)}`),
    () => (state.flash = below(1000)),
    () => player()?.assign({ hp: below(200), y: below(1e6) / 7 }),
    () => player()?.assign({ speed: below(100) / 3, aim: below(360), gold: below(1e5) }),
    () => {
      const holder = player();
      if (holder) holder.weapon = below(3) ? item() : undefined;
    },
    () => player()?.bag.push(item()),
    () => player()?.bag.push(item(), item()),
    () => player()?.bag.shift(),
    () => player()?.bag.pop(),
    () => any(player()?.bag ?? [])?.assign({ count: below(200) }),
    () => state.scores.set(`p${below(20)}`, below(1000) / 3),
    () => state.scores.set(`p${below(20)}`, below(1000)),
    () => state.scores.delete(`p${below(20)}`),
    () => { if (below(8) === 0) state.scores.clear(); },
    () => state.log.push(`line ${below(1e4)}`),
    () => state.log.push(`line ${below(1e4)}`, `line ${below(1e4)}`),
    () => state.log.length > 0 && state.log.splice(below(state.log.length), 1),
    () => state.log.length > 0 && (state.log[below(state.log.length)] = `edit ${below(1e4)}`),
    () => { if (below(8) === 0) state.log.clear(); },
    () => state.tags.add(`t${below(6)}`),
    () => state.tags.delete(`t${below(6)}`),
    () => state.chests.set(`c${below(1e6)}`, item()),
    () => state.chests.delete(any(state.chests.keys()) ?? ""),
    () => state.hand.push(item()),
    () => state.hand.pop(),
    () => hidden()?.assign({ count: below(200) }),
    () => state.sparks.add(item()),
    ...[true, true, false].map((show) => () => {
      const [view, target] = [any(room.clients)?.view, hidden()];
      if (!view || !target || view.has(target) === show) return;
      if (show) view.add(target);
      else view.remove(target);
    }),
  ];
  return () => any(changes)?.();
}
