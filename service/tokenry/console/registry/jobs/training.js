// The form that starts a training. It offers every option in the OpenAPI document.

import { CheckList, DecimalField, Field, Folded, NumberField } from "../../forms/fields.js";
import { Form, useDraft } from "../../forms/form.js";
import { reader } from "../../forms/reading.js";
import { optionsOf, readOptions, SchemaFields } from "../../forms/schema-fields.js";
import { html, useLayoutEffect } from "../../lib/html.js";
import { fieldsOf } from "../../lib/openapi.js";
import { useView } from "../../lib/view.js";
import { mayAddVersion } from "../../widgets/vocabularies.js";
import { namesOf } from "../parts.js";

const MAIN = /^(vocab_size|mode)$/;
const MIX = "Corpora and languages";

/** Each folded section, and the options that it takes. The last takes what is left. */
const SECTIONS = {
  "Programs that must give its ids": /^targets/,
  "Splitting and normalizing": /^(split|digit_groups|normalize|lowercase|end_of_word)/,
  "Special tokens and chat": /^special_tokens|_tokens?$|^add_|^chat_template/,
  [MIX]: /^(deduplicate|language_temperature|objective|parity_corpus|global_merges)/,
  "Extend or prune a base": /^(base|prune_to|marks_in_words)/,
  "Merges and superwords": /./,
};

const MESSAGES = {
  invalid_share: () =>
    "The shares do not add up. Change them under “Corpora and languages”, or leave them empty.",
};

const sectionOf = (name) =>
  MAIN.test(name) ? "" : Object.keys(SECTIONS).find((title) => SECTIONS[title].test(name));

function trainingOptions(corpora, versions) {
  const none = { "": "None" };
  return optionsOf(fieldsOf("post /vocabularies"), {
    except: ["name", "corpora", "documents"],
    custom: {
      vocab_size: { description: "", field: { placeholder: "32,000" } },
      mode: { description: "" },
      targets: { description: "They set defaults, and refuse options that conflict." },
      byte_fallback: { kind: "yesOrNo" },
      split: { description: "How text is cut. By default, as suits the mode." },
      "split/pattern": { kind: "verbatim", description: "A regular expression of your own." },
      chat_template: { kind: "text" },
      add_bos: { kind: "yesOrNo", description: "Whether exports put it before a text." },
      add_eos: { kind: "yesOrNo", description: "Whether exports put it after a text." },
      bos_token: { description: "" },
      eos_token: { description: "" },
      pad_token: { description: "" },
      base: {
        enum: versions.map(([reference]) => reference),
        labels: { ...none, ...Object.fromEntries(versions) },
      },
      parity_corpus: { enum: namesOf(corpora.filter(({ parallel }) => parallel)), labels: none },
    },
  });
}

/** A corpus is sent as its name alone, unless it has a weight or a share. */
function readCorpora(values) {
  const read = reader(values);
  // A base can be cut down with no corpus.
  const names = values.base && !values.corpora?.length ? undefined : read.chosen("corpora");
  return names?.map((name) => {
    const weight = read.integer(`weight/${name}`, { least: 1 });
    const share = read.percent(`share/${name}`);
    return weight === undefined && share === undefined ? name : { name, weight, share };
  });
}

export function Training({ start, done, corpora, versions }) {
  const draft = useDraft("training");
  const options = trainingOptions(corpora, versions);
  const fieldsIn = (title) =>
    html`<${SchemaFields} options=${options.filter(([name]) => sectionOf(name) === title)} />`;

  // "Train on it" names a corpus in its link.
  const [{ corpus }, update] = useView({ corpus: "" });
  useLayoutEffect(() => {
    if (!corpus) return;
    draft.update({ corpora: [corpus] });
    update({ corpus: "" });
  }, [corpus]);

  async function train(values) {
    const name = reader(values).newName("name");
    const request = { name, corpora: readCorpora(values), ...readOptions(options, values) };
    if (request.parity_corpus) request.objective ??= "parity";
    return (await mayAddVersion(name)) && start("vocabularies", request);
  }

  return html`
    <${Form} draft=${draft} act=${train} submit="Start training" done=${done}
      messages=${MESSAGES}>
      <${Field} name="name" />
      <${CheckList} name="corpora" options=${namesOf(corpora)} />
      <div class="fields">${fieldsIn("")}</div>
      ${Object.keys(SECTIONS).map((title) => html`
        <${Folded} summary=${title}>
          ${title === MIX && draft.values.corpora?.map(proportions)}
          ${fieldsIn(title)}
        <//>
      `)}
    <//>
  `;
}

const proportions = (name, index) => html`
  <div key=${name} class="fields">
    <${NumberField} name="weight/${name}" label="Weight of ${name}" placeholder="1"
      claims=${[`/corpora/${index}/weight`]} />
    <${DecimalField} name="share/${name}" label="Share of ${name}, %"
      claims=${[`/corpora/${index}/share`]} />
  </div>
`;
