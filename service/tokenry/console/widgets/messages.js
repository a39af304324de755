// The page's own messages, for errors and warnings whose `detail` speaks of routes and fields.
//
// An entry is `(parameters, {detail, choice}) => message`, by code. `choice(value)` is what the
// field at fault calls one of its values. Where there is no entry, or it returns nothing, `detail`
// is shown as it came. A page adds entries of its own through its scope.

import { alternatives, count, plural, quoted } from "../lib/format.js";
import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { linkTo } from "../lib/view.js";

const UNITS = { string: "character", array: "item", object: "item" };

const listLink = (section, title) => html`<a href=${linkTo(`registry/${section}`)}>${title}</a>`;

const notFound = (section, title) => (_, { detail }) =>
  html`${detail} ${listLink(section, title)} lists those that there are.`;

function invalidValue({ required, type, minimum, maximum, minimum_length, maximum_length }) {
  if (required) return "Fill this in.";
  if (type === "integer" || type === "number") {
    return `Enter a number from ${count(minimum)} ${maximum ? `to ${count(maximum)}` : "up"}.`;
  }
  if (!UNITS[type]) return undefined;
  if (!maximum_length) return `This needs at least ${plural(minimum_length, UNITS[type])}.`;
  const least = minimum_length ? `from ${count(minimum_length)} to` : "at most";
  return `This takes ${least} ${plural(maximum_length, UNITS[type])}.`;
}

const VOCABULARIES = {
  export_would_change_ids({ value, reason, choices, target }, { choice }) {
    const retraining = target ? `, or train with the target ${target}` : "";
    return `As ${choice(value)}, this vocabulary would not keep its ids: ${reason}.
      Choose ${alternatives(choices.map(choice))}${retraining}.`;
  },
  lowercase_required: ({ file, suggested }) =>
    `${file} does not say whether text is lowercased. Add its tokenizer_config.json, or choose
    here. Its tokens suggest ${suggested ? "Yes" : "No"}.`,
  split_required: () =>
    "These files do not say how text is split. Choose a split, or import the tokenizer.json.",
  vocab_size_too_small: ({ minimum }) =>
    minimum &&
    `This size leaves no room for the tokens that must be there. Ask for at least
    ${plural(minimum, "id")}.`,
  vocabulary_missing({ name, source }) {
    const cause = "The registry has no copy of this model's vocabulary.";
    if (!can("writer")) return `${cause} Ask someone with a writer's key to import it.`;
    return html`
      ${cause} Import its file under ${listLink("vocabularies", "Vocabularies")}, or run
      ${" "}<code>tokenry import ${name} ${source}</code>.
    `;
  },
};

const KEEP_AS_TEXT = "To keep the file as it is, set “Format” to text.";

const UPLOADS = {
  ambiguous_format({ file, column, key }) {
    const cause =
      (column && `starts like a table with the column ${quoted(column)}. To read that column, set
        “Format” to csv.`) ||
      (key && `is one object, with its texts inside ${quoted(key)}. Save them as JSON Lines.`) ||
      "has records, but its first line is not JSON. Remove that line.";
    return file && `${file} ${cause} ${KEEP_AS_TEXT}`;
  },
  bad_charset: ({ file, value, line }) =>
    file &&
    `${file} is not valid ${value}${line ? ` on line ${count(line)}` : ""}. Save it as UTF-8, or
    enter its “Charset”, such as windows-1252 or utf-16.`,
  bad_json_line: ({ file, line, reason }) =>
    reason && `${file}: line ${count(line)} is not JSON: ${reason}. ${KEEP_AS_TEXT}`,
  conflicting_options: ({ option }) =>
    ({
      field: `The files were read as plain text, which has no columns or keys. Choose their
        “Format”, or clear “Column or key of the text”.`,
      parallel: `In a parallel corpus a sentence is a line or a cell, and its file or column names
        its language. Clear the options for the language, the column and what a document is.`,
    })[option],
  missing_field({ place, value, choices, may_be_parallel }) {
    const parallel = may_be_parallel ? ", or tick “Parallel” if each is a language" : "";
    return (
      choices?.length &&
      `${place} has no ${quoted(value)}. Enter one such as ${alternatives(choices.map(quoted))} as
      “Column or key of the text”${parallel}.`
    );
  },
  unknown_language: ({ file }) =>
    file &&
    `${file} is neither a table nor a text file named for its language, like ja.txt. If it is a
    table, choose its “Format”.`,
};

export const MESSAGES = {
  ...VOCABULARIES,
  ...UPLOADS,
  invalid_request: invalidValue,
  unknown_bigram_model: notFound("bigrams", "Bigrams"),
  unknown_corpus: notFound("corpora", "Corpora"),
  unknown_dataset: notFound("datasets", "Datasets"),
  unknown_job: notFound("jobs", "Jobs"),
  unknown_route: () => "There is no such page. Check the link: a name holds no slash.",
  unknown_vocabulary: notFound("vocabularies", "Vocabularies"),
};
