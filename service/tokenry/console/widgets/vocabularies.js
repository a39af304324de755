// Choosing among the stored vocabularies, and adding to them.

import { Select } from "../forms/fields.js";
import { get, getAll, path, post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAll, useStored } from "../lib/requests.js";
import { can } from "../lib/session.js";
import { linkTo, usePinned, useView } from "../lib/view.js";
import { confirm } from "./confirm.js";
import { ActionButton, ListButton, RemoveButton } from "./controls.js";
import { Answered } from "./feedback.js";
import { IDLE_POLL_MS, isActive, WatchedJob } from "./job-status.js";
import { Card } from "./layout.js";

const MOST_COMPARED = 3;
const STARTER = { name: "starter", corpora: ["starter"], vocab_size: 4000 };

export const nameOf = (reference) => reference.split("@")[0];

/** Shows `children(stored)`, or the one step that an empty registry needs. */
export function WithVocabularies({ children }) {
  return html`
    <${Answered} answer=${useAll("vocabularies")} keep>
      ${(stored) => (stored.length ? children(stored) : html`<${FirstVocabulary} />`)}
    <//>
  `;
}

function FirstVocabulary() {
  const [job, setJob] = useState();
  const [started, setStarted] = useState(false);
  async function train() {
    setJob(await post("vocabularies", STARTER));
    setStarted(true);
  }
  return html`
    <${Card} title="This page needs a vocabulary" kind="lone">
      ${can("writer")
        ? html`
            <p class="muted">
              Train a small one on the built-in sample of many languages, or import a model's own.
            </p>
            <div class="row">
              <${ActionButton} kind="primary" act=${train} off=${started}>
                Train a starter vocabulary
              <//>
              <a class="button" href=${linkTo("registry/vocabularies")}>Import one</a>
            </div>
            ${job && html`
              <${WatchedJob} key=${job.id} id=${job.id} onFailure=${() => setStarted(false)} />
            `}
          `
        : html`
            <p class="muted">The registry has none, and adding one takes a writer's key.</p>
            <a class="button primary" href=${linkTo("merges")}>Watch one being learned</a>
          `}
    <//>
  `;
}

/** Resolves to whether to store a version under `name`. If the name is in use, it asks. */
export async function mayAddVersion(name) {
  // In this order, so that a training which ends in between is seen in one or the other.
  const jobs = await get("jobs", { name, kind: "training" });
  const highest = (await getAll("vocabularies")).find((each) => each.name === name);
  if (!highest && !jobs.items.some(isActive)) return true;
  const state = highest ? `${highest.vocabulary} exists` : `${name} is being trained already`;
  return confirm({
    title: `Add a version to ${name}?`,
    text: `${state}. Every caller that asks for plain “${name}” would get the new version.`,
    yes: "Add a version",
    no: "Choose another name",
  });
}

/** `[reference, label]` for every version of every name, kept up to date. */
export function useEveryVersion() {
  const { last: highest = [] } = useStored((signal) => getAll("vocabularies", signal), [], {
    repeat: () => IDLE_POLL_MS,
  });
  const versionsOf = (signal) => (each) =>
    each.version > 1 ? getAll(path`vocabularies/${each.name}/versions`, signal) : [each];
  const { last: versions = [] } = useStored(
    (signal) => Promise.all(highest.map(versionsOf(signal))),
    [highest.map(({ vocabulary, aliases }) => [vocabulary, aliases])],
  );
  return versions
    .flatMap((ofOneName) => ofOneName.toSorted((a, b) => b.version - a.version))
    .map(({ vocabulary, aliases }) => [vocabulary, [vocabulary, ...aliases].join(" · ")]);
}

/** A name and, where it has several, a version. `value` is any reference. */
export function VocabularySelect({ label, stored, value, onValue }) {
  const name = nameOf(value);
  const highest = (wanted) => stored.find((each) => each.name === wanted);
  const several = highest(name)?.version > 1;
  const { data: versions = [] } = useStored(
    (signal) => (several ? getAll(path`vocabularies/${name}/versions`, signal) : []),
    [name, several],
  );
  const options = versions.map(({ vocabulary, version, aliases }) => [
    vocabulary,
    [`@${version}`, ...aliases].join(" · "),
  ]);

  return html`
    <div class="vocabulary-select">
      <${Select} label=${label} options=${stored.map((each) => each.name)} value=${name}
        onValue=${(chosen) => onValue(highest(chosen).vocabulary)} />
      ${several && html`
        <${Select} label="Version" aria-label="Version of ${name}" options=${options}
          value=${value} onValue=${onValue} />
      `}
    </div>
  `;
}

/** One to three vocabularies, to be shown side by side. */
export function VocabularyChooser({ stored, chosen, onValue }) {
  const unused = stored.find(({ vocabulary }) => !chosen.includes(vocabulary)) ?? stored[0];
  return html`
    <div class="chooser">
      ${chosen.map((reference, index) => html`
        <div class="row bottom">
          <${VocabularySelect} label="Vocabulary ${index + 1}" stored=${stored} value=${reference}
            onValue=${(next) => onValue(chosen.with(index, next))} />
          ${chosen.length > 1 && html`
            <${RemoveButton} what="vocabulary ${index + 1}"
              onClick=${() => onValue(chosen.toSpliced(index, 1))} />
          `}
        </div>
      `)}
      ${chosen.length < MOST_COMPARED && html`
        <${ListButton} onClick=${() => onValue([...chosen, unused.vocabulary])}>
          Compare another
        <//>
      `}
    </div>
  `;
}

/** Those that the view names, or else the first `count` that are stored, which it then names. */
export function useChosenVocabularies(stored, count = MOST_COMPARED) {
  const [{ vocabulary: named }] = useView({ vocabulary: [] });
  const first = stored.slice(0, count).map((each) => each.vocabulary);
  usePinned("vocabulary", first);
  return named.length ? named.slice(0, MOST_COMPARED) : first;
}
