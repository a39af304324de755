// What the registry's sections share.

import { count, percent } from "../lib/format.js";
import { html } from "../lib/html.js";
import { labelOf } from "../lib/labels.js";
import { can } from "../lib/session.js";
import { linkTo } from "../lib/view.js";
import { Badge } from "../widgets/layout.js";

/** A list and, for a writer, any form that adds to it. */
export const ListAndForm = ({ list, form }) =>
  can("writer") && form ? html`<div class="beside reversed">${list}${form}</div>` : list;

export const FITTING_LINK = linkTo("registry/jobs", { kind: "bigram_model" });
export const trainingLink = (corpus) => linkTo("registry/jobs", { corpus });
export const versionLink = (ref) => linkTo("registry/vocabularies", { ref });

export const VersionLink = ({ reference }) =>
  html`<a href=${versionLink(reference)}>${reference}</a>`;
export const CorpusLink = ({ name }) =>
  html`<a href=${linkTo("registry/corpora", { name })}>${name}</a>`;
export const DatasetLink = ({ name }) =>
  html`<a href=${linkTo("registry/datasets", { name })}>${name}</a>`;
export const ModelLink = ({ name }) =>
  html`<a href=${linkTo("registry/models", { name })}>${name}</a>`;
export const JobLink = ({ id, children }) =>
  html`<a href=${linkTo("registry/jobs", { id })}>${children}</a>`;

export const AliasBadges = ({ aliases }) =>
  aliases.map((alias) => html` <${Badge} kind="alias">${alias}<//>`);

export const documentsTitle = ({ kind }) => (kind === "chats" ? "Chats" : "Documents");

export const namesOf = (items) => items.map(({ name }) => name);

const SHARES = ["min_coverage", "validation_share"];

function shown(name, value) {
  if (SHARES.includes(name)) return percent(value);
  if (Number.isInteger(value)) return count(value);
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const texts = [value].flat().map((v) => (typeof v === "string" ? v : JSON.stringify(v)));
  return texts.length ? html`<code>${texts.join(", ")}</code>` : "None";
}

/** A request's fields as `Facts` takes them, but for those that are null. */
export const settingsOf = (settings) =>
  Object.entries(settings)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [labelOf(name), shown(name, value), name]);
