const NONE = "–";
const LOCALE = "en";
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

function formatter(options) {
  const { format } = new Intl.NumberFormat(LOCALE, options);
  return (value) => (value == null ? NONE : format(value));
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = formatter({});
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 4 });
export const ratio = formatter(places(2));
export const percent = formatter({ style: "percent", maximumSignificantDigits: 3 });
export const fixedPercent = formatter({ style: "percent", ...places(2) });

/** Rounded down, so that it shows 100% only when nothing is unknown. */
export const coverage = formatter({
  style: "percent",
  maximumFractionDigits: 1,
  roundingMode: "floor",
});

const cents = formatter(places(2));
const fractionOfUnit = formatter({ minimumSignificantDigits: 2, maximumSignificantDigits: 3 });

/** Takes the API's decimal string, which Intl formats without rounding it to a float. */
export const money = (amount) => (amount > 0 && amount < 1 ? fractionOfUnit : cents)(amount);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(size) {
  const power = BYTE_UNITS.findLastIndex((_, index) => size >= 1024 ** index);
  return power < 1 ? `${size} B` : `${(size / 1024 ** power).toFixed(1)} ${BYTE_UNITS[power]}`;
}

const dates = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

export const dateAndTime = (iso) => dates.format(new Date(iso));

export const authorship = ({ created_at, created_by }) =>
  dateAndTime(created_at) + (created_by ? ` by ${created_by}` : "");

export const shortened = (text, length) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

export const quoted = (text) => `“${shortened(text, 80)}”`;

const disjunction = new Intl.ListFormat(LOCALE, { type: "disjunction" });

export const alternatives = (texts) => disjunction.format(texts);

/** `[low, high]` as "1.20–3.40", or as one figure where the two read alike. */
export const range = (ends, format) => [...new Set(ends.map((end) => format(end)))].join("–");

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
