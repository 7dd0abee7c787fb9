// Numbers and times as short text. A missing one is a dash.

const orDash = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");
const number = (options) => orDash(new Intl.NumberFormat("en", options).format);

export const whole = number({ maximumFractionDigits: 0 });
export const compact = number({ notation: "compact", maximumSignificantDigits: 3 });
export const decimal = number({ maximumSignificantDigits: 3 });
export const fixed = orDash((value) => value.toFixed(2));
export const percent = orDash((share) => `${(share * 100).toFixed(1)}%`);
export const wholePercent = orDash((share) => `${Math.round(share * 100)}%`);
export const amount = orDash((value) => (value < 10 || value >= 1e6 ? compact : whole)(value));
export const signed = orDash(
  (value) => (value < 0 ? "−" : "+") + (Math.abs(value) < 100 ? fixed : compact)(Math.abs(value)),
);

export const duration = orDash((seconds) => {
  if (seconds <= 0) return "0";
  if (seconds < 0.9995) return `${seconds < 0.01 ? +(seconds * 1e3).toFixed(1) : whole(seconds * 1e3)} ms`;
  if (seconds < 120) return `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${whole(seconds / 60)} min`;
  return seconds < 172800 ? `${whole(seconds / 3600)} h` : `${whole(seconds / 86400)} d`;
});

export const clock = (time) => new Date(time * 1000).toTimeString().slice(0, 8);
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Long names often differ only at their end, so that is kept when they are cut short. */
export function headAndTail(name) {
  const letters = [...name];
  return [letters.slice(0, -3).join(""), letters.slice(-3).join("")];
}

export function shorten(name, most) {
  const [head, tail] = headAndTail(name);
  return name.length > most ? `${head.slice(0, most - 4)}…${tail}` : name;
}

export const sum = (values) => values.reduce((total, value) => total + (value ?? 0), 0);
