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

/** Takes the API's decimal string, which Intl reads without passing it through a float. */
export const money = (amount) => (amount > 0 && amount < 1 ? fractionOfUnit : cents)(amount);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(size) {
  const power = BYTE_UNITS.findLastIndex((_, index) => size >= 1024 ** index);
  return power < 1 ? `${size} B` : `${(size / 1024 ** power).toFixed(1)} ${BYTE_UNITS[power]}`;
}

const dates = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

export const authorship = ({ created_at, created_by }) =>
  dates.format(new Date(created_at)) + (created_by ? ` by ${created_by}` : "");

/** What is not plainly a whole number stays as typed, so that the API can say what is wrong. */
export function wholeNumber(typed) {
  const digits = typed.trim();
  return /^(\d+|\d{1,3}([, _]\d{3})+)$/.test(digits) ? Number(digits.replace(/\D/g, "")) : digits;
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
