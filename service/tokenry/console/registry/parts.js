// What the registry's sections share.

import { html } from "../lib/html.js";
import { can } from "../lib/session.js";
import { linkTo } from "../lib/view.js";
import { Badge } from "../widgets/layout.js";

/** A list, and beside it the form that adds to it, for a role that may. */
export const ListAndForm = ({ list, form }) =>
  can("writer") ? html`<div class="beside reversed">${list}${form}</div>` : list;

export const FITTING_LINK = linkTo("registry/jobs", { kind: "bigram_model" });
export const versionLink = (ref) => linkTo("registry/vocabularies", { ref });

export const VersionLink = ({ reference }) =>
  html`<a href=${versionLink(reference)}>${reference}</a>`;
export const CorpusLink = ({ name }) =>
  html`<a href=${linkTo("registry/corpora", { name })}>${name}</a>`;
export const JobLink = ({ id, children }) =>
  html`<a href=${linkTo("registry/jobs", { id })}>${children}</a>`;

export const AliasBadges = ({ aliases }) =>
  aliases.map((alias) => html` <${Badge} kind="alias">${alias}<//>`);

/** An object's entries as `Facts` takes them, but for those that are null. */
export const settingsOf = (settings) =>
  Object.entries(settings)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [
      name,
      html`<code>${typeof value === "string" ? value : JSON.stringify(value)}</code>`,
    ]);
