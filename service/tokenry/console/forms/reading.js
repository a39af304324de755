// Turns what was typed into a request's values. Anything that could be misread is refused.

import { Refusal } from "../lib/api.js";
import { count, quoted } from "../lib/format.js";
import { fieldsOf } from "../lib/openapi.js";

const WHOLE_NUMBER = /^(\d+|[1-9]\d{0,2}([,_\s]\d{3})+)$/;
const GROUPED_BY_POINTS = /^[1-9]\d{0,2}(\.\d{3})+$/;
const JOINED_BY_COMMAS = /^[1-9]\d*(,[1-9]\d*)+$/;
const LARGEST_LISTED = 10_000_000; // lists hold the sizes of vocabularies
const DECIMAL = /^(\d+\.?\d*|\.\d+)$/;

/** An error that is shown at the field of this name. */
export const faultAt = (name, detail) =>
  new Refusal({ detail, status: 422, errors: [{ pointer: `/${name}`, detail }] });

/** Each method reads one of `values` by name. An empty one is `undefined`, unless `required`. */
export function reader(values) {
  function text(name, { required } = {}) {
    const typed = (values[name] ?? "").trim();
    if (!typed && required) throw faultAt(name, required === true ? "Fill this in." : required);
    return typed || undefined;
  }

  function integer(name, { least = 0, ...options } = {}) {
    const typed = text(name, options);
    if (typed === undefined) return undefined;
    if (!WHOLE_NUMBER.test(typed)) throw faultAt(name, notWhole(typed));
    const number = Number(typed.replace(/\D/g, ""));
    if (number < least) throw faultAt(name, `Enter ${count(least)} or more.`);
    if (!Number.isSafeInteger(number)) throw faultAt(name, "This number is too large.");
    return number;
  }

  /** As a string, so that no digit of a price is lost. */
  function decimal(name, options) {
    const typed = text(name, options);
    if (typed === undefined || DECIMAL.test(typed)) return typed;
    const cause = typed.includes(",") ? "has a comma" : "is not a plain number";
    throw faultAt(name, `${quoted(typed)} ${cause}. Use only digits and a point, as in 2.50.`);
  }

  /** A percentage, as a fraction. */
  function percent(name) {
    const typed = reader({ [name]: text(name)?.replace(/(?<=[\d.])\s*%$/, "") }).decimal(name);
    if (typed > 100) throw faultAt(name, "Enter a percentage from 0 to 100.");
    return typed && Number(`${typed}e-2`);
  }

  function integers(name, options) {
    const parts = text(name) && listedNumbers(name, text(name));
    if (parts?.length === 0) throw faultAt(name, notWhole(text(name)));
    return parts?.map((typed) => reader({ [name]: typed }).integer(name, options));
  }

  /** The name of something new. It is checked here because it may become part of a path. */
  function newName(name) {
    const typed = text(name, { required: true });
    if (new RegExp(fieldsOf("post /vocabularies").name.pattern).test(typed)) return typed;
    const rule = "Use up to 64 lower-case letters and digits, with single . _ or - between them";
    const example = asName(typed) ? `, as in ${asName(typed)}` : "";
    throw faultAt(name, `${quoted(typed)} cannot be a name. ${rule}${example}.`);
  }

  function json(name) {
    try {
      return JSON.parse(text(name));
    } catch ({ message }) {
      throw faultAt(name, `This is not JSON. ${message}.`);
    }
  }

  const choice = (name) => text(name, { required: "Choose one." });

  function chosen(name, most = Infinity) {
    if (!values[name]?.length) throw faultAt(name, "Tick at least one.");
    if (values[name].length > most) throw faultAt(name, `Tick at most ${count(most)}.`);
    return values[name];
  }

  return { text, integer, decimal, percent, integers, newName, json, choice, chosen };
}

/** The nearest valid name, or "" if the text has no letter or digit to use. */
export const asName = (text) =>
  (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 64).replace(/-$/, "");

/** Numbers are parted by spaces or commas, but a comma may also group one number's digits. */
function listedNumbers(name, typed) {
  const parts = typed.split(/[,;]?\s+|;|,$/).filter(Boolean);
  return parts.flatMap((part) => {
    if (!JOINED_BY_COMMAS.test(part)) return part;
    const numbers = part.split(",");
    const asOne = numbers.join("");
    if (!WHOLE_NUMBER.test(part) || asOne > LARGEST_LISTED) return numbers;
    if (parts.length > 1) return part;
    const cause = `${quoted(part)} could be one number or several.`;
    throw faultAt(name, `${cause} Write ${asOne}, or ${numbers.join(" ")}.`);
  });
}

function notWhole(typed) {
  if (!GROUPED_BY_POINTS.test(typed)) {
    return `${quoted(typed)} is not a whole number. Write it as in 1500 or 1,500.`;
  }
  const meant = typed.replaceAll(".", "");
  const cause = `The point in ${quoted(typed)} could be a decimal point.`;
  return `${cause} Write ${meant} or ${count(meant)}.`;
}
