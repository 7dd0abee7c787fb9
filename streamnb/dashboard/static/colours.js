// The commonest classes have a colour each, the same in every panel. The rest are grey.

const COLOURS = 9;
const holders = [];

export const coloured = () => [...holders];
export const colourOf = (name) =>
  holders.includes(name) ? `var(--class-${holders.indexOf(name)})` : "var(--other)";

/** `counts` maps names to predictions. Only a far commoner class takes a colour from another. */
export function shareOut(counts) {
  const count = (name) => counts.get(name) ?? -1;
  const ranked = [...counts.keys()];
  // With colours for all, first come is first served, so that a reload changes none.
  if (ranked.length > COLOURS) ranked.sort((a, b) => count(b) - count(a));
  for (const name of ranked.slice(0, COLOURS).filter((each) => !holders.includes(each))) {
    const rarest = holders.toSorted((a, b) => count(a) - count(b))[0];
    if (holders.length < COLOURS) holders.push(name);
    else if (count(name) > 1.5 * count(rarest)) holders[holders.indexOf(rarest)] = name;
  }
}
